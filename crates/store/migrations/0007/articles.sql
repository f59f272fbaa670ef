ALTER TABLE entries ADD COLUMN full_text_html TEXT;
ALTER TABLE entries ADD COLUMN full_text_error TEXT; -- JSON
