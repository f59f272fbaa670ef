//! The folders around the outline that is being read.

use mannerly_policy::Note;

use crate::subscriptions::Folder;

#[derive(Default)]
pub(super) struct OpenFolders(Vec<OpenFolder>);

struct OpenFolder {
    /// The index of its end tag. One that has none lasts as long as the file.
    end: Option<usize>,
    folder: Folder,
}

impl OpenFolders {
    pub fn innermost(&self) -> Option<&Folder> {
        self.0.last().map(|open| &open.folder)
    }

    /// If it fails, the feeds within go to the folder around it.
    pub fn open(&mut self, name: &str, end: Option<usize>) -> Result<(), Note> {
        let mut names = self.innermost().map(Folder::names).unwrap_or_default();
        names.push(name.to_owned());
        self.0.extend(Folder::of_names(&names)?.map(|folder| OpenFolder { end, folder }));
        Ok(())
    }

    pub fn close_at(&mut self, index: usize) {
        self.0.pop_if(|open| open.end == Some(index));
    }
}
