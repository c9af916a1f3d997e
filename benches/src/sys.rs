//! What Linux tells about processes in `/proc`. Elsewhere every reading is missing, and the report says so.

use std::fs;

/// `/proc` counts time in these, whatever the kernel's own tick is.
const TICK_MS: f64 = 10.0;

// The fields of `/proc/PID/stat`, with the names and numbers that proc(5) gives them.
const UTIME: usize = 14;
const STIME: usize = 15;
const CUTIME: usize = 16;
const CSTIME: usize = 17;
const NUM_THREADS: usize = 20;

#[derive(Clone, Copy)]
pub struct MeasuredProcess(pub u32);

impl MeasuredProcess {
    /// The processor time that it has used, without its children's.
    pub fn cpu_ms(self) -> Option<f64> {
        Some((self.stat(UTIME)? + self.stat(STIME)?) * TICK_MS)
    }

    /// The processor time of the children that it has waited for.
    pub fn children_cpu_ms(self) -> Option<f64> {
        Some((self.stat(CUTIME)? + self.stat(CSTIME)?) * TICK_MS)
    }

    /// The memory that it can share with no other process: heap, stacks and relocated data.
    pub fn private_mb(self) -> Option<f64> {
        self.memory("RssAnon")
    }

    /// Its resident memory, the executable and libraries included.
    pub fn resident_mb(self) -> Option<f64> {
        self.memory("VmRSS")
    }

    /// The most that [`resident_mb`](Self::resident_mb) has ever been.
    pub fn peak_mb(self) -> Option<f64> {
        self.memory("VmHWM")
    }

    pub fn descriptors(self) -> Option<f64> {
        Some(fs::read_dir(format!("/proc/{}/fd", self.0)).ok()?.count() as f64)
    }

    pub fn threads(self) -> Option<f64> {
        self.stat(NUM_THREADS)
    }

    /// How often its threads have gone to sleep.
    pub fn voluntary_switches(self) -> Option<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).ok()?;
        let status = threads.map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok());
        status.map(|status| number(&status?, "voluntary_ctxt_switches")).sum()
    }

    fn memory(self, key: &str) -> Option<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).ok()?;
        let kibibytes = number(&status, key)?;
        Some(kibibytes * 1024.0 / 1e6)
    }

    fn stat(self, field: usize) -> Option<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).ok()?;
        // The second field is a name in brackets, which may hold spaces, so counting starts after it.
        let (_, from_third_field) = stat.rsplit_once(") ")?;
        from_third_field.split(' ').nth(field - 3)?.parse().ok()
    }
}

pub fn machine() -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let processors = read("/proc/cpuinfo");
    let kernel = read("/proc/sys/kernel/osrelease");
    let model = value(&processors, "model name").unwrap_or(std::env::consts::ARCH);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{cores} cores of {model}, {} {}", std::env::consts::OS, kernel.trim())
}

pub fn load() -> String {
    let averages = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    averages.split_whitespace().next().unwrap_or("unknown").into()
}

/// The value on the line `KEY: VALUE`.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut entries = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = entries.find(|(name, _)| name.trim() == key)?;
    Some(value.trim())
}

fn number(text: &str, key: &str) -> Option<f64> {
    value(text, key)?.split(' ').next()?.parse().ok()
}
