//! Subscriptions to WebSub hubs.
//!
//! All state is in the database: a check notes the hub that a feed names, one node asks the hubs,
//! and whichever process gets a hub's call or push answers it.

mod callback;
mod hub_worker;
mod request;
mod subscription;
#[cfg(test)]
pub(crate) mod test_hub;
#[cfg(test)]
mod tests;

use std::time::Duration;

use mannerly_formats::websub::HubCall;
use mannerly_policy::Note;
use mannerly_policy::websub::Subscription;
use mannerly_store::feeds::Feed;
use mannerly_store::websub::{self, StoredSubscription};
use tokio_util::sync::CancellationToken;
use url::Url;

pub use callback::Inbox;
pub(crate) use subscription::unsubscribe_opted_out;

use crate::feeds::check::Checker;
use crate::{Error, Result};

#[derive(Clone)]
pub struct WebSub {
    pub(crate) checker: Checker,
}

impl WebSub {
    /// Sends hubs the requests that are due. It ends at once without a public URL. A stop waits for
    /// no hub: the next try of a request is stored before the request is sent.
    pub(crate) async fn serve(
        &self,
        public_url: Option<&Url>,
        look_every: Duration,
        stop: &CancellationToken,
    ) -> Result<()> {
        let work = hub_worker::run_all(&self.checker.context, public_url, look_every);
        Ok(stop.run_until_cancelled(work).await.unwrap_or(Ok(()))?)
    }

    /// Takes the query of a hub's GET to a callback, and returns the body to answer with.
    pub async fn answer_hub(&self, token: String, query: &str) -> Result<String> {
        // Read first, so that a stranger's guess costs no write.
        self.subscription(token.clone()).await?;
        let call = HubCall::parse(query).ok_or_else(not_asked)?;
        let answer =
            self.checker.context.write_and_wake(move |tx| callback::answer(tx, &token, call));
        answer.await?.ok_or_else(not_asked)
    }

    /// Where a push to a callback goes. `None` if we have given the subscription up.
    pub async fn inbox(&self, token: String) -> Result<Option<Inbox>> {
        let (stored, feed) = self.subscription(token).await?;
        let Subscription { offer, callback, unreliable, .. } = stored.subscription;
        let (Some(feed), Some(callback)) = (feed, callback) else { return Ok(None) };
        let is_trusted = offer.is_for(&feed.url) && callback.vouches_for(&feed.url);
        Ok(Some(Inbox { checker: self.checker.clone(), feed, callback, is_trusted, unreliable }))
    }

    /// With its feed, unless that has left it, is private or is opted out.
    async fn subscription(&self, token: String) -> Result<(StoredSubscription, Option<Feed>)> {
        let found = self.checker.context.read(move |tx| {
            let Some(stored) = websub::by_token(tx, &token)? else { return Ok(None) };
            let feed = match subscription::feed_of(tx, &stored)? {
                Some(feed) if feed.is_private() || tx.is_opted_out(&feed.url)? => None,
                feed => feed,
            };
            Ok(Some((stored, feed)))
        });
        let unknown = Note::new("no_such_subscription", "there is no subscription at this address");
        found.await?.ok_or(Error::NotFound(unknown))
    }
}

fn not_asked() -> Error {
    let message = "hub.mode, hub.topic and hub.challenge do not name something that was asked for";
    Error::NotFound(Note::new("not_asked", message))
}
