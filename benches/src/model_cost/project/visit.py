"""visit.py PORT PATH...: asks the dev server for each path, as a browser does for a page's modules."""
import sys
from http.client import HTTPConnection

port, *paths = sys.argv[1:]
for path in paths:
    connection = HTTPConnection("127.0.0.1", int(port))
    connection.request("GET", path)
    try:
        connection.getresponse()
    except ConnectionError:
        sys.exit(f"no reply for {path}")
print(f"loaded {len(paths)} files")
