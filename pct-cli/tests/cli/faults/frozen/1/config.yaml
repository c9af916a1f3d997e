permission_mode: ask
allowed_commands: [ls, {pattern: '^make (all|check)$', description: Build, is_regex: true}]
extra_allowed_commands: [cut]
blocked_commands: [terraform destroy]
approved_commands: ["touch 'a b'"]
allowed_directories: ["~"]
shell: bash
environment_passthrough: [PATH, HOME]
timeout_seconds: 30
max_output_size: 5000
detach_key: C-a
log_limit: 64MiB
log_days: 7
git_guard: false
state_file: false
auto_code_routing: true
default_agent: mine
agents:
  mine: [my-agent, --cwd, "{dir}", "{instruction}"]
