//! Starts the server's process, and watches its memory.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bench_kit::report;

pub(crate) struct Host {
    child: Child,
    pub(crate) url: String,
    /// When each was taken, and the resident kilobytes.
    samples: Vec<(Instant, f64)>,
}

impl Host {
    pub(crate) fn start(rate: u32) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        let child = command.args(["server", &rate.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut host = Self { child: child.spawn()?, url: String::new(), samples: Vec::new() };
        let mut lines = BufReader::new(host.child.stdout.take().expect("it was piped")).lines();
        host.url = lines.next().context("the server did not start")??;
        Ok(host)
    }

    /// Stops play, or restarts it.
    pub(crate) fn switch(&mut self) -> Result<()> {
        Ok(self.child.stdin.as_mut().expect("it was piped").write_all(b" ")?)
    }

    /// Fails if the server has. Four times a second it takes a sample.
    pub(crate) fn watch(&mut self) -> Result<()> {
        if self.samples.last().is_some_and(|(at, _)| at.elapsed() < Duration::from_millis(250)) {
            return Ok(());
        }
        ensure!(self.child.try_wait()?.is_none(), "the server has ended");
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()));
        let status = status.context("the server's memory is read from /proc, which needs Linux")?;
        let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
        self.samples.push((Instant::now(), size.context("/proc has no VmRSS")?.parse::<f64>()? * 1.024));
        Ok(())
    }

    /// Reports the peaks of the two halves of the time since `start`, and the trend of the second.
    pub(crate) fn report_memory(&self, start: Instant) {
        let middle = start + start.elapsed() / 2;
        let (first, second): (Vec<_>, Vec<_>) = self.samples.iter().partition(|(at, _)| *at < middle);
        let peak = |half: &[&(Instant, f64)]| half.iter().map(|(_, size)| *size).fold(0.0, f64::max) / 1000.0;
        report("first-mb", peak(&first));
        report("second-mb", peak(&second));
        let minutes = |at: &Instant| at.duration_since(middle).as_secs_f64() / 60.0;
        report("kb-a-minute", slope(&Vec::from_iter(second.iter().map(|(at, size)| (minutes(at), *size)))));
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// By least squares.
fn slope(points: &[(f64, f64)]) -> f64 {
    let mean = |of: fn(&(f64, f64)) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    let (x, y) = (mean(|point| point.0), mean(|point| point.1));
    let sum =
        |of: &dyn Fn(f64, f64) -> f64| points.iter().map(|point| of(point.0 - x, point.1 - y)).sum::<f64>();
    sum(&|x, y| x * y) / sum(&|x, _| x * x)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_trend_is_found_under_noise() {
        assert_eq!(super::slope(&[(0.0, 11.0), (1.0, 12.0), (2.0, 15.0), (3.0, 20.0)]), 3.0);
    }
}
