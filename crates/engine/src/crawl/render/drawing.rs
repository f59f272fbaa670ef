//! From the response of a page to the result of what its scripts drew.

use http::header::CONTENT_TYPE;
use mannerly_fetch::{BrowserResponse, RenderError, RenderedPage, Renderer};
use mannerly_formats::NO_LINE;
use mannerly_formats::headers::ContentType;
use mannerly_formats::html::{CutShort, ParsedPage};
use mannerly_policy::Note;
use mannerly_policy::audit::{self, Facts, Role};
use mannerly_policy::crawl::PageStatus;
use url::{Position, Url};

use super::page_loader::{PageLoader, RequestLog};
use crate::crawl::page_result::{PageResult, rate_limited_row};
use crate::crawl::parse_guard::catching_panic;
use crate::crawl::pending_page::PendingPage;

/// A page on its way through a tab.
pub(super) struct Drawing {
    pub page: PendingPage,
    /// What the browser's address bar shows.
    pub address: Url,
    pub document: BrowserResponse,
    /// That of the document, until the page is drawn.
    pub result: Box<PageResult>,
    /// It was read at the time limit.
    pub is_unsettled: bool,
}

impl Drawing {
    /// An error means that no page can be drawn.
    pub async fn draw(mut self, renderer: &Renderer, loader: PageLoader) -> Result<Self, Note> {
        let source = ParsedPage::read(&self.document.body, &self.document.headers, &self.address);
        self.declare_encoding(source.base.encoding_name());
        let rendered = renderer.render(&self.address, &self.document, &loader).await;
        let requests = loader.take_log();
        let was_refused = requests.was_refused;
        match rendered {
            Err(error) if error.is_fatal() => return Err(error.note()),
            Err(RenderError::NotShown) => {}
            Err(error) => self.fail(error.note()),
            Ok(rendered) => {
                if let Err(why) =
                    catching_panic(async { self.read(rendered, &source, requests) }).await
                {
                    self.fail(why);
                }
            }
        }
        // A URL that is always refused is only a finding, unless the page is lost without it.
        let is_blank = self.result.page().is_some_and(|page| page.traits.is_script_shell);
        if was_refused && (is_blank || loader.site_is_given_up()) {
            self.result = PageResult::new(rate_limited_row(self.result.row.attempts.max(1), None));
        }
        Ok(self)
    }

    /// The browser would guess one, and so read other links than a crawl without it.
    fn declare_encoding(&mut self, name: &str) {
        let declared = ContentType::of(&self.document.headers);
        let media_type = declared.as_ref().map_or("text/html", |declared| &declared.media_type);
        if let Ok(value) = format!("{media_type}; charset={name}").parse() {
            self.document.headers.insert(CONTENT_TYPE, value);
        }
    }

    /// The links in its markup are still followed.
    fn fail(&mut self, why: Note) {
        let row = &mut self.result.row;
        (row.status, row.error, row.facts) = (PageStatus::Failed, Some(why), None);
    }

    fn read(&mut self, rendered: RenderedPage, source: &ParsedPage, requests: RequestLog) {
        let RenderedPage { url, html, is_settled, moves_to } = rendered;
        self.is_unsettled = !is_settled;
        let mut page = ParsedPage::rendered(&html, &self.document.headers, &url, source);
        for asset in &requests.assets {
            page.add_reference(Role::Asset, asset);
        }
        if let Some(next) = moves_to.filter(|next| *next != url) {
            page.add_reference(Role::Link, &next);
            page.traits.moves_on = true;
            page.traits.is_script_shell = false;
        }
        // A router has put another page in its place.
        let is_copy = !is_same_page(&url, &self.address);
        if is_copy {
            page.add_reference(Role::Link, &url);
        }
        let unsettled = "It was still loading at the time limit, so links may be missing.";
        if let Some(why) = requests.limit_met.or_else(|| (!is_settled).then(|| unsettled.into())) {
            page.cut_short.push(CutShort { line: NO_LINE, why });
        }

        // Without scripts, a page is known again by the bytes that the server sent.
        let body = if page.traits.has_scripts { html.as_bytes() } else { &self.document.body };
        self.result.read_html(&self.page, page, body);
        if self.result.has_links() {
            self.result.row.fingerprint = None;
        }
        if let Some(Facts::Page(facts)) = &mut self.result.row.facts {
            facts.is_copy = is_copy;
        }
    }
}

fn is_same_page(one: &Url, other: &Url) -> bool {
    let [route, other_route] = [one, other].map(|url| url.fragment().and_then(audit::route_in));
    one[..Position::AfterPath] == other[..Position::AfterPath] && route == other_route
}
