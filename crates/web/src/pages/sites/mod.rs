mod activity;
pub mod list;
pub mod site;

use mannerly_engine::Engine;
use mannerly_policy::Site;
use url::Url;

fn is_opted_out(engine: &Engine, site: &Site) -> bool {
    let verdict = Url::parse(&format!("https://{site}/")).map(|home| engine.door().check(&home));
    matches!(verdict, Ok(Err(mannerly_fetch::Error::OptedOut { .. })))
}
