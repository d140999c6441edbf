//! The job's KEY=VALUE arguments. Those after `at=SECONDS` hold from that time on.

use std::collections::HashMap;
use std::time::Instant;

/// Costs are microseconds for each record. docs/lab.md explains the keys.
const DEFAULTS: &[(&str, f64)] = &[
    ("seconds", 3.0),
    ("round", 400.0),
    ("ahead", 1.0),
    ("rate", 0.0),
    ("parse", 5.0),
    ("enrich", 20.0),
    ("count", 10.0),
    ("audit", 0.0),
    ("auditors", 0.0),
    ("slow", -1.0),
    ("hot", 0.0),
    ("loops", 0.0),
    ("compute", 0.0),
    ("poll", 0.0),
    ("nap", 0.0),
    ("log", 0.0),
    ("disk", 256e6),
    ("at", f64::INFINITY),
    ("active", f64::INFINITY),
    ("feeders", 1.0),
    ("cost", 0.0),
    ("keys", 1e5),
    ("words", 0.0),
    ("fill", 0.0),
    ("plain", 0.0),
    ("cache", 16e6),
    ("bins", 4096.0),
    ("batch", 0.0),
    ("rebalance", 1.0),
    ("rescale", 0.0),
    ("double", f64::INFINITY),
    ("halve", f64::INFINITY),
    ("heat", 0.0),
    ("rounds", f64::INFINITY),
];
const TEXTS: [&str; 5] = ["trace", "query", "listen", "token", "store"];

pub struct Settings {
    texts: HashMap<String, String>,
    pub start: Instant,
    before: HashMap<&'static str, f64>,
    after: HashMap<&'static str, f64>,
}

impl Settings {
    pub fn parse(arguments: &[String]) -> Result<Self, String> {
        let [before, after] = [(); 2].map(|()| DEFAULTS.iter().copied().collect());
        let mut settings = Self { texts: HashMap::new(), start: Instant::now(), before, after };
        for argument in arguments {
            let (key, value) = argument.split_once('=').ok_or(format!("{argument}: no value"))?;
            if TEXTS.contains(&key) {
                settings.texts.insert(key.to_owned(), value.to_owned());
                continue;
            }
            let (key, _) =
                DEFAULTS.iter().find(|row| row.0 == key).ok_or(format!("{key}: no such key"))?;
            let value = value.parse().map_err(|error| format!("{argument}: {error}"))?;
            settings.after.insert(key, value);
            if settings.before["at"].is_infinite() {
                settings.before.insert(key, value);
            }
        }
        Ok(settings)
    }

    pub fn text(&self, key: &str) -> &str {
        self.texts.get(key).map_or("", String::as_str)
    }

    pub fn get(&self, key: &str) -> f64 {
        let has_changed = self.start.elapsed().as_secs_f64() >= self.before["at"];
        (if has_changed { &self.after } else { &self.before })[key]
    }
}
