use clap::{ArgGroup, Args};
use mannerly_engine::readers::SubscriptionChange;

#[derive(Args)]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
pub struct EditOptions {
    /// What the reader calls the feed
    #[arg(long, group = "change")]
    title: Option<String>,
    /// Go by the feed's own title
    #[arg(long, group = "change", conflicts_with = "title")]
    no_title: bool,
    /// Keep it in this folder, such as Tech/Rust, in place of its present ones; repeatable
    #[arg(long, group = "change")]
    folder: Vec<String>,
    /// Keep it in no folder
    #[arg(long, group = "change", conflicts_with = "folder")]
    no_folder: bool,
    /// Fetch each new entry's article from its page
    #[arg(long, group = "change")]
    full_text: bool,
    /// Fetch no more articles for this reader
    #[arg(long, group = "change", conflicts_with = "full_text")]
    no_full_text: bool,
}

impl EditOptions {
    pub fn into_change(self) -> SubscriptionChange {
        SubscriptionChange {
            title: (self.no_title || self.title.is_some()).then_some(self.title),
            folders: (self.no_folder || !self.folder.is_empty()).then_some(self.folder),
            full_text: (self.no_full_text || self.full_text).then_some(self.full_text),
            boost: None,
        }
    }
}
