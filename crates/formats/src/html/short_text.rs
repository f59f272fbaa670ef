const MAX_CHARACTERS: usize = 80;

/// The start of a text that comes in pieces, on one line and without control characters.
#[derive(Default)]
pub(super) struct ShortText {
    text: String,
    characters: usize,
    /// White space has come since the last character.
    owes_space: bool,
}

impl ShortText {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.characters >= MAX_CHARACTERS
    }

    pub fn clear(&mut self) {
        self.text.clear();
        (self.characters, self.owes_space) = (0, false);
    }

    /// Resolves the piece's character references.
    pub fn push_raw(&mut self, raw: &str) {
        if !self.is_full() && !self.push_if_tidy(raw) {
            self.push_characters(&htmlize::unescape(raw));
        }
    }

    pub fn push_space(&mut self) {
        self.owes_space = !self.is_empty();
    }

    pub fn push(&mut self, piece: &str) {
        if !self.push_if_tidy(piece) {
            self.push_characters(piece);
        }
    }

    /// Most texts are a few words of ASCII, and can be taken as they are.
    fn push_if_tidy(&mut self, piece: &str) -> bool {
        let bytes = piece.as_bytes();
        let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'&');
        let is_tidy = self.characters == 0
            && bytes.len() <= MAX_CHARACTERS
            && bytes.trim_ascii().len() == bytes.len()
            && bytes.iter().fold(true, |all, &byte| all & is_plain(byte))
            && bytes.array_windows().fold(true, |all, pair| all & (*pair != *b"  "));
        if is_tidy {
            self.text.push_str(piece);
            self.characters = piece.len();
        }
        is_tidy
    }

    fn push_characters(&mut self, piece: &str) {
        for character in piece.chars() {
            if character.is_whitespace() {
                self.push_space();
            } else if !character.is_control() {
                self.characters += 1 + usize::from(self.owes_space);
                if self.characters > MAX_CHARACTERS {
                    return;
                }
                if std::mem::take(&mut self.owes_space) {
                    self.text.push(' ');
                }
                self.text.push(character);
            }
        }
    }
}
