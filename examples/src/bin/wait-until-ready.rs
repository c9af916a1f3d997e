//! Starts a web server from async code, waits until it listens, uses it, and stops it.

use std::error::Error;
use std::time::Duration;

use pct_pty::{Session, Wait};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let session = Session::open()?;
    let server = session.to_async();
    let listening = Wait::new().until(r"port \d+ ").timeout(Duration::from_secs(60));
    let ready = server.run_with("python3 -m http.server --bind 127.0.0.1 0", &listening).await?;
    let Some(port) = ready.output.split_whitespace().skip_while(|&word| word != "port").nth(1) else {
        return Err(format!("the server did not start: {}", ready.output).into());
    };
    let port: u16 = port.parse()?;

    // The server keeps its shell busy, so the client gets a fork of it.
    let fetch =
        format!("python3 -c 'import urllib.request as u; print(u.urlopen(\"http://127.0.0.1:{port}\").status)'");
    let fork = session.fork()?;
    print!("status {}", fork.to_async().run(fetch).await?.output);

    // The cursor leaves out what was read before.
    let request_logged = Wait::new().since(ready.cursor).until("GET.*\n");
    let logged = server.wait(ready.id, &request_logged).await?;
    print!("{}", logged.output);
    let stopped = server.stop(ready.id).await?;
    println!("the server is {}", server.wait(stopped, &Wait::new()).await?.state);
    Ok(())
}
