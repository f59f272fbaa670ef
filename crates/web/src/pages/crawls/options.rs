//! A crawl's own options, in the words of the form. Those that may hold a credential are only named.

use std::fmt::Display;

use mannerly_engine::crawl::CrawlOptions;
use mannerly_report::meaning;

pub fn in_words(options: &CrawlOptions) -> Vec<String> {
    let signs_in = options.login.is_some() || !options.header.is_empty();
    let words = [
        labelled("Connections", options.connections),
        labelled("Maximum rate", options.max_rate),
        labelled("Maximum pages", options.max_pages),
        labelled("Maximum depth", options.max_depth),
        labelled("Include only", &options.include),
        labelled("Exclude", &options.exclude),
        labelled("More hosts", &options.host),
        labelled("Parameters to ignore", &options.ignore_param),
        labelled("Left out", options.skip.iter().map(meaning::of_check)),
        labelled("Findings to ignore", &options.ignore),
        options.render.then(|| "Renders the pages".to_owned()),
        options.subdomains.then(|| "Follows links to subdomains".to_owned()),
        options.follow_nofollow.then(|| "Follows links marked nofollow".to_owned()),
        options.ignore_robots.then(|| "Ignores robots.txt".to_owned()),
        (!options.map.is_empty()).then(|| "Checks some URLs elsewhere".to_owned()),
        signs_in.then(|| "Sends credentials or headers".to_owned()),
    ];
    words.into_iter().flatten().collect()
}

/// `None` if there is no value.
fn labelled(label: &str, values: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    (!values.is_empty()).then(|| format!("{label}: {}", values.join(", ")))
}
