//! What a command holds its crawl against, and the reports that it leaves.

use std::path::PathBuf;

use clap::Args;
use mannerly_engine::crawl::{Baseline, CrawlConfig, FailOn};

use super::report::ReportFile;
use crate::exit::CommandError;

#[derive(Args)]
pub struct GateFlags {
    /// The findings that are known, as `crawls findings --format json` printed them; --fail-on passes over them
    #[arg(long, value_name = "FILE", help_heading = "Audit")]
    baseline: Option<PathBuf>,
    /// Write a report, by its ending: .html, .md, or .xml for JUnit; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Audit")]
    report: Vec<PathBuf>,
}

pub struct Gate {
    /// Beside those of the crawl's own options.
    pub also_fail_on: Vec<FailOn>,
    pub baseline: Option<Baseline>,
    pub reports: Vec<ReportFile>,
}

impl GateFlags {
    /// Call it before the crawl, so that a wrong path costs no request.
    pub fn open(self, config: &CrawlConfig) -> Result<Gate, CommandError> {
        let baseline = self.baseline.as_ref().or(config.baseline.as_ref());
        let baseline = baseline.map(|path| Baseline::read(path)).transpose()?;
        let mut reports = Vec::new();
        for path in self.report.iter().chain(&config.reports) {
            reports.push(ReportFile::check(path)?);
        }
        Ok(Gate { also_fail_on: Vec::new(), baseline, reports })
    }
}
