//! A publisher who does all that publishers do, and readers who get each post once.

use fastrand::Rng;
use mannerly_policy::{HOUR, Time};
use mannerly_store::events::EventKind::EntryCreated;

use super::world::{FEED, World};

#[derive(Clone, Copy)]
struct Post {
    number: usize,
    date: Time,
    listed: bool,
    title_edits: u32,
    text_edits: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Guids {
    None,
    Shared,
    Scheme(u32),
}

struct Publisher {
    rng: Rng,
    posts: Vec<Post>,
    guids: Guids,
    url: String,
    moves: u32,
}

impl Publisher {
    fn act(&mut self, world: &World) {
        let chosen = self.rng.usize(..self.posts.len());
        match self.rng.u8(..9) {
            0 | 1 => self.post(world.now()),
            2 => self.posts[chosen].text_edits += 1,
            // Under a new guid as well as a new title, an entry cannot be known again.
            3 if self.posts[chosen].listed => self.posts[chosen].title_edits += 1,
            4 => self.rng.shuffle(&mut self.posts),
            5 | 6 => self.posts[chosen].listed ^= true,
            7 => {
                let scheme = Guids::Scheme(self.rng.u32(..));
                self.guids = [Guids::None, Guids::Shared, scheme, scheme][self.rng.usize(..4)];
            }
            8 if self.moves < 9 => {
                self.moves += 1;
                let url = format!("https://site{}.example/{}", self.rng.u8(..3), self.moves);
                world.redirect(&self.url, [301, 302][self.rng.usize(..2)], &url);
                self.url = url;
            }
            _ => {}
        }
    }

    fn post(&mut self, date: Time) {
        let number = self.posts.len();
        self.posts.insert(0, Post { number, date, listed: true, title_edits: 0, text_edits: 0 });
    }

    fn item(&self, post: &Post) -> String {
        let Post { number, date, title_edits, text_edits, .. } = post;
        let guid = match self.guids {
            Guids::None => String::new(),
            Guids::Shared => "<guid>all</guid>".to_owned(),
            Guids::Scheme(scheme) => format!("<guid>{scheme}-{number}</guid>"),
        };
        format!(
            "<item>{guid}<link>https://example.org/{number}</link><pubDate>{date}</pubDate>
             <title>{number} v{title_edits}</title><description>v{text_edits}</description></item>"
        )
    }
}

#[tokio::test(start_paused = true)]
async fn each_post_is_delivered_once_and_none_is_lost() {
    for seed in 0..12 {
        let world = World::following().await;
        let (rng, guids) = (Rng::with_seed(seed), Guids::Scheme(0));
        let mut publisher = Publisher { rng, posts: vec![], guids, url: FEED.into(), moves: 0 };
        publisher.post(world.now());
        for round in 0..60 {
            if round > 0 {
                publisher.act(&world);
            }
            let listed = publisher.posts.iter().filter(|post| post.listed);
            world.publish(
                &publisher.url,
                &listed.map(|post| publisher.item(post)).collect::<String>(),
            );
            assert_eq!(world.check("1").await.error, None, "seed {seed}");
            tokio::time::sleep(HOUR).await;
        }

        publisher.posts.sort_by_key(|post| post.number);
        let title = |post: &Post| format!("{} v{}", post.number, post.title_edits);
        let expected: Vec<_> = publisher.posts.iter().map(title).collect();
        assert_eq!(world.titles().await, expected, "seed {seed}");
        assert_eq!(world.events(EntryCreated).await.len(), expected.len(), "seed {seed}");
    }
}
