/// Links as they are written. They lie end to end, which spares an allocation for each.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct LinkList {
    text: String,
    ends: Vec<usize>,
}

impl LinkList {
    pub fn push(&mut self, link: &str) {
        self.text.push_str(link);
        self.ends.push(self.text.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The bytes that it takes in memory.
    pub fn size(&self) -> usize {
        self.text.len() + size_of_val(self.ends.as_slice())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.iter_from(0)
    }

    pub fn iter_from(&self, first: usize) -> impl ExactSizeIterator<Item = &str> {
        (first..self.len()).map(|index| {
            let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
            &self.text[start..self.ends[index]]
        })
    }
}
