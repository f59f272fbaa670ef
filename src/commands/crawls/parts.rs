//! Printing a list that is read in parts.

use mannerly_engine::Result;
use mannerly_engine::crawl::Part;

use crate::exit::CommandResult;
use crate::output::{Output, Row};

pub const PART: usize = 1000;

pub async fn list<T: Row, F>(
    out: &mut Output,
    if_empty: &str,
    read: impl Fn(i64) -> F,
) -> CommandResult
where
    F: Future<Output = Result<Part<T>>>,
{
    let mut next = Some(0);
    let next_page = async |_: Option<&T>| {
        // A part can be empty though the list goes on.
        while let Some(after) = next {
            let part = read(after).await?;
            next = part.has_more.then_some(part.next);
            if !part.items.is_empty() {
                return Ok(part.items);
            }
        }
        Ok(Vec::new())
    };
    out.list(if_empty, next_page).await
}
