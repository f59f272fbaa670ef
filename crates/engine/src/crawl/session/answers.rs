//! Reads a response for what it says of the session.

use mannerly_fetch::{Body, Response};
use mannerly_formats::form::{Field, Form, PageForms};
use mannerly_formats::headers;
use mannerly_formats::html::ParsedPage;
use mannerly_policy::crawl::sign_out::Answer;
use memchr::{memchr2_iter, memmem};
use url::Url;

use super::client::is_html;

/// `fields` are those of the sign-in form, if it is known.
pub(super) fn answer_of(url: &Url, response: &Response, fields: &[Field]) -> Option<Answer> {
    let head = &response.head;
    if headers::is_challenge(&head.headers) {
        None
    } else if let Some(Ok(target)) = head.redirect(url) {
        Some(Answer::Redirect(target))
    } else if head.status.is_success() && shows_sign_in_form(url, response, fields) {
        Some(Answer::SignInForm)
    } else {
        Some(Answer::Status(head.status.as_u16()))
    }
}

/// Some sites have the form beside every page. It counts there unless the page offers to sign out.
pub(super) fn shows_sign_in_form(url: &Url, response: &Response, fields: &[Field]) -> bool {
    let Some(body) = html_of(response).filter(|body| mentions_password(body)) else { return false };
    let headers = &response.head.headers;
    let page = PageForms::read(body, headers, url);
    let signs_in = |form: &Form| form.password_fields() == 1 && form.has_all(fields);
    if !page.forms.iter().any(signs_in) {
        return false;
    }
    (!fields.is_empty() && !page.offers_sign_out)
        || ParsedPage::read(body, headers, url).traits.is_sign_in_form
}

pub(super) fn forms_of(url: &Url, response: &Response) -> PageForms {
    PageForms::read(html_of(response).unwrap_or_default(), &response.head.headers, url)
}

/// Whether the page has the path of `url` anywhere, as in a link.
pub(super) fn mentions(response: &Response, url: &Url) -> bool {
    html_of(response).is_some_and(|body| memmem::find(body, url.path().as_bytes()).is_some())
}

fn html_of(response: &Response) -> Option<&[u8]> {
    match &response.body {
        Body::Read(body) if is_html(&response.head) => Some(body),
        _ => None,
    }
}

/// Spares nearly all pages a second reading.
fn mentions_password(body: &[u8]) -> bool {
    const WORD: &[u8] = b"password";
    memchr2_iter(b'p', b'P', body)
        .any(|at| body[at..].get(..WORD.len()).is_some_and(|word| word.eq_ignore_ascii_case(WORD)))
}
