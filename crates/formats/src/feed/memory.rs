//! The memory that the values of a feed take, apart from their HTML.

use super::{
    AlternateFile, Chapter, ChapterImage, Chapters, Enclosure, Episode, Extension, FeedDetails,
    ParsedEntry, Tombstone, Transcript,
};

/// A map takes room for this many attributes at a time, and may leave half of it empty.
const ATTRIBUTES_PER_NODE: usize = 5;
const MAP_NODE_BYTES: usize = 24 * size_of::<String>();

/// The bytes that a value holds, beside its own.
pub(super) trait HeapBytes {
    fn heap_bytes(&self) -> usize;
}

impl HeapBytes for String {
    fn heap_bytes(&self) -> usize {
        self.capacity()
    }
}

impl<T: HeapBytes> HeapBytes for Option<T> {
    fn heap_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::heap_bytes)
    }
}

impl<T: HeapBytes> HeapBytes for Box<T> {
    fn heap_bytes(&self) -> usize {
        size_of::<T>() + T::heap_bytes(self)
    }
}

impl<T: HeapBytes> HeapBytes for Vec<T> {
    fn heap_bytes(&self) -> usize {
        self.capacity() * size_of::<T>() + self.iter().map(T::heap_bytes).sum::<usize>()
    }
}

macro_rules! sum_of_fields {
    ($($type:ty: $($field:ident),+;)+) => {$(
        impl HeapBytes for $type {
            fn heap_bytes(&self) -> usize {
                0 $(+ self.$field.heap_bytes())+
            }
        }
    )+};
}

sum_of_fields! {
    ParsedEntry: guid, url, title, author, image, categories, enclosures, pictures, comments_url,
        original_url, podcast, extensions;
    Enclosure: url, media_type, medium, title, description;
    Episode: chapters, transcripts, alternates;
    Chapters: url, media_type, items;
    Chapter: title, url, image;
    ChapterImage: url;
    Transcript: url, media_type, language;
    AlternateFile: url, media_type, language, title, codecs;
    FeedDetails: description, language, image, icon, author, copyright, categories, extensions;
    Tombstone: guid;
}

impl HeapBytes for Extension {
    fn heap_bytes(&self) -> usize {
        let attributes = self.attributes.0.iter().enumerate();
        let attributes =
            attributes.map(|(index, (name, value))| attribute_bytes(index, name, value));
        element_bytes(self) - size_of::<Self>()
            + attributes.sum::<usize>()
            + self.children.heap_bytes()
    }
}

/// Without its attributes and children. Its namespace is shared, but written out when it is stored.
pub(super) fn element_bytes(extension: &Extension) -> usize {
    let Extension { namespace, name, text, .. } = extension;
    let namespace = namespace.as_deref().map_or(0, str::len);
    size_of::<Extension>() + namespace + name.heap_bytes() + text.heap_bytes()
}

/// What an attribute adds to a map that has `earlier` ones.
pub(super) fn attribute_bytes(earlier: usize, name: &str, value: &str) -> usize {
    let node = if earlier.is_multiple_of(ATTRIBUTES_PER_NODE) { MAP_NODE_BYTES } else { 0 };
    node + name.len() + value.len()
}
