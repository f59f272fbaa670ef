//! What the publisher wrote of an entry, and its columns.

use mannerly_formats::feed::{Enclosure, Episode, Extension, Html};
use mannerly_formats::text::excerpt;
use mannerly_policy::Time;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{EntryId, FeedId};
use crate::sql::{Params, Rows, from_row, json_column, params};
use crate::{Result, Tx};

/// What the publisher wrote. All but `content_html` is plain text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Post {
    pub guid: Option<String>,
    pub url: Option<String>,
    pub title: Option<String>,
    pub author: Option<String>,
    pub published: Option<Time>,
    pub updated: Option<Time>,
    pub summary: Option<String>,
    /// Sanitised, with its links resolved.
    pub content_html: Option<String>,
    pub image: Option<String>,
    pub categories: Vec<String>,
    /// Every medium. The pictures of Media RSS come last.
    pub enclosures: Vec<Enclosure>,
    pub comments_url: Option<String>,
    /// Where `url` leads, if that belongs to a feed proxy.
    pub original_url: Option<String>,
    /// Null for a post that is no episode.
    pub podcast: Option<Box<Episode>>,
    pub extensions: Vec<Extension>,
}

impl Post {
    /// Its title, or the start of its text: the posts of microblogs have none.
    pub fn headline(&self) -> Option<String> {
        let text = || Some(Html::new(self.content_html.clone()?, None).to_text());
        let opening = || Some(excerpt(&self.summary.clone().or_else(text)?));
        self.title.clone().or_else(opening).filter(|headline| !headline.is_empty())
    }
}

pub(super) const POST_COLUMNS: &str = "guid, url, title, author, published, updated, summary,
    content_html, image, categories, enclosures, comments_url, original_url, podcast, extensions";

json_column!(Vec<String>);
json_column!(Vec<Enclosure>);
json_column!(Box<Episode>);
json_column!(Vec<Extension>);
from_row!(Post: guid, url, title, author, published, updated, summary, content_html, image,
    categories, enclosures, comments_url, original_url, podcast, extensions);

/// Entries to be added and changed, all in a few statements.
#[derive(Default)]
pub struct EntryWrites {
    new: Rows,
    replaced: Rows,
    relabelled: Rows,
}

impl EntryWrites {
    /// `id` is a position that was reserved for it.
    pub fn insert(&mut self, id: EntryId, feed: FeedId, post: &Post, now: Time) {
        push_post(&mut self.new, params![id, feed, now], post);
    }

    /// An entry that retention has removed stays so.
    pub fn replace(&mut self, id: EntryId, post: &Post) {
        push_post(&mut self.replaced, params![id], post);
    }

    /// Changes only what can change without an edit: the guid, the link's spelling, `updated` and
    /// the extensions.
    pub fn relabel(&mut self, id: EntryId, post: &Post) {
        self.relabelled.push(params![id, post.guid, post.url, post.updated, post.extensions]);
    }

    pub fn write(self, tx: &Tx) -> Result<()> {
        let into = format!("entries (id, feed_id, first_seen, {POST_COLUMNS})");
        tx.insert_rows(&into, "", self.new)?;
        tx.update_rows("entries", "id", POST_COLUMNS, self.replaced)?;
        tx.update_rows("entries", "id", "guid, url, updated, extensions", self.relabelled)
    }
}

fn push_post(rows: &mut Rows, first: Params, post: &Post) {
    let values: Params = params![
        post.guid,
        post.url,
        post.title,
        post.author,
        post.published,
        post.updated,
        post.summary,
        post.content_html,
        post.image,
        post.categories,
        post.enclosures,
        post.comments_url,
        post.original_url,
        post.podcast,
        post.extensions,
    ];
    rows.push(&[first, values].concat());
}

#[cfg(test)]
mod tests {
    use mannerly_policy::{SECOND, Site};
    use url::Url;

    use super::*;
    use crate::entries::get;
    use crate::feeds::{self, Feed, FeedAccess, FeedSelection};
    use crate::testing::TestDatabase;

    fn post(version: &str) -> Post {
        let text = |field: &str| Some(format!("{field} {version}"));
        Post {
            guid: text("guid"),
            url: text("url"),
            title: text("title"),
            author: text("author"),
            published: Some(Time::UNIX_EPOCH + SECOND),
            updated: Some(Time::UNIX_EPOCH + 2 * SECOND),
            summary: text("summary"),
            content_html: text("content"),
            image: text("image"),
            categories: vec![version.to_owned()],
            enclosures: Vec::new(),
            comments_url: text("comments"),
            original_url: text("original"),
            podcast: Some(Box::default()),
            extensions: vec![Default::default()],
        }
    }

    #[tokio::test]
    async fn a_feed_and_its_entry_come_back_as_they_were_saved() {
        let database = TestDatabase::new().await;
        let now = Time::UNIX_EPOCH + 3 * SECOND;
        let url = Url::parse("https://example.org/feed").unwrap();
        let site = Site::of(&url).unwrap();
        let mut feed = Feed::new(url, FeedAccess::default(), site, "secret".to_owned(), now);
        feed.last_document.title = Some("title".to_owned());
        feed.last_document.validators.etag = Some(b"etag".to_vec());
        feed.facts.audience.subscribers = 2;
        feed.facts.posts.recent = 3;
        feed.facts.failures = 4;

        let checked = database.write(move |tx| {
            feeds::insert_all(tx, std::slice::from_mut(&mut feed))?;
            feeds::save_all(tx, [&feed])?;
            assert!(feeds::page(tx, FeedSelection::Followed, FeedId(0), 9)? == [feed.clone()]);
            assert!(feeds::page(tx, FeedSelection::OptedOut, FeedId(0), 9)?.is_empty());

            let id = EntryId(7);
            let mut writes = EntryWrites::default();
            writes.insert(id, feed.id, &post("first"), now);
            writes.write(tx)?;
            let entry = get(tx, id)?.unwrap();
            assert_eq!((entry.feed_id, entry.first_seen), (feed.id, now));
            assert_eq!(entry.post, post("first"));
            let mut writes = EntryWrites::default();
            writes.replace(id, &post("second"));
            writes.write(tx)?;
            assert_eq!(get(tx, id)?.unwrap().post, post("second"));
            Ok(())
        });
        checked.await.unwrap();
    }

    #[test]
    fn a_post_with_no_title_goes_by_its_first_words() {
        let toot =
            Post { content_html: Some("<p>Pears &amp; plums</p>".into()), ..Post::default() };
        assert_eq!(toot.headline().unwrap(), "Pears & plums");
        assert_eq!(Post { title: Some("Fruit".into()), ..toot }.headline().unwrap(), "Fruit");
    }
}
