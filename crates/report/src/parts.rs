//! Reading a list that comes in parts.

use mannerly_engine::Result;
use mannerly_engine::crawl::Part;

const ROWS_AT_ONCE: usize = 1000;

/// `read` takes a cursor and a limit.
pub async fn each<T, F>(read: impl Fn(i64, usize) -> F, mut take: impl FnMut(T)) -> Result<()>
where
    F: Future<Output = Result<Part<T>>>,
{
    let mut after = 0;
    loop {
        let part = read(after, ROWS_AT_ONCE).await?;
        for item in part.items {
            take(item);
        }
        if !part.has_more {
            return Ok(());
        }
        after = part.next;
    }
}
