//! What the sample shop serves, with a fault of each common kind.
//!
//! Its outside links name other samples, which the demo's own server answers.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Redirect, Response};

const SHELVES: [&str; 4] = ["teapots", "cups", "trays", "kettles"];
const ITEMS: u32 = 12;
/// No page links to the first, and the second is gone.
const ONLY_IN_SITEMAP: [&str; 2] = ["winter-fair", "summer-fair"];

const STYLE: &str = "body { max-width: 40rem; margin: 2rem auto; font-family: Shop, serif }
@font-face { font-family: Shop; src: url(/fonts/shop.woff2) }";
const PICTURE: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80">
<circle cx="40" cy="40" r="36" fill="teal"/></svg>"#;

pub struct ShopPages {
    pub port: u16,
    /// Each crawl finds the shop a week on, so that two of them have something to compare.
    pub week: u32,
}

impl ShopPages {
    pub fn answer(&self, path: &str) -> Response {
        match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            [""] => self.home(),
            [shelf] if SHELVES.contains(&shelf) => shelf_page(shelf),
            [shelf, "stock"] if SHELVES.contains(&shelf) => {
                page(&format!("Our stock of {shelf}"), &link(&format!("/{shelf}"), "Back"))
            }
            [shelf, item] if SHELVES.contains(&shelf) => match item.parse() {
                Ok(number @ 1..=ITEMS) => item_page(shelf, number),
                _ => StatusCode::NOT_FOUND.into_response(),
            },
            ["about"] => self.about(),
            ["delivery"] if self.week.is_multiple_of(2) => {
                page("Delivery", "<p>We send parcels on Fridays.")
            }
            ["winter-fair"] => page("The winter fair", &link("/", "To the shop")),
            ["care"] => page("Caring for your teapot", r#"<h2 id="washing">Washing</h2>"#),
            ["opening-hours"] => Html("<!doctype html><p>Daily, from nine.").into_response(),
            ["vouchers"] => page("Page not found", "<p>Sorry."),
            ["sale"] => Redirect::permanent("/offers").into_response(),
            ["offers"] => Redirect::permanent("/bargains").into_response(),
            ["bargains"] => Redirect::permanent("/teapots").into_response(),
            ["gift-cards"] => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
            ["catalogue-2019"] => StatusCode::GONE.into_response(),
            ["sitemap.xml"] => self.sitemap(),
            ["style.css"] => ([(CONTENT_TYPE, "text/css")], STYLE).into_response(),
            ["images", "item.svg"] => ([(CONTENT_TYPE, "image/svg+xml")], PICTURE).into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }

    fn home(&self) -> Response {
        let week = self.week;
        let mut body =
            format!("<img src=\"/images/week-{week}.svg\" alt=\"Teapot of the week\">\n");
        body.extend(SHELVES.map(|shelf| link(&format!("/{shelf}"), &format!("All {shelf}"))));
        let others = [
            ("/sale", "Sale"),
            ("/basket", "Your basket"),
            ("/gift-cards", "Gift cards"),
            ("/vouchers", "Vouchers"),
            ("/catalogue-2019", "The 2019 catalogue"),
            ("/about", "About us"),
        ];
        body.extend(others.map(|(url, text)| link(url, text)));
        page(&format!("The Teapot Shop, week {week}"), &body)
    }

    fn about(&self) -> Response {
        let links = [
            link("/opening-hours", "Opening hours"),
            link("/care#descaling", "How to descale a kettle"),
            link(&self.url("pottery", "kilns"), "Where our pots are fired"),
            link(&self.url("reviews", "teapot-shop"), "What customers say"),
            link("htp://pottery.localhost/clay", "Our clay"),
        ];
        page("About us", &links.concat())
    }

    fn sitemap(&self) -> Response {
        let paths = [""].into_iter().chain(SHELVES).chain(ONLY_IN_SITEMAP);
        let urls: String = paths
            .map(|path| format!("<url><loc>{}</loc></url>\n", self.url("shop", path)))
            .collect();
        let namespace = "http://www.sitemaps.org/schemas/sitemap/0.9";
        let sitemap = format!("<urlset xmlns=\"{namespace}\">\n{urls}</urlset>");
        ([(CONTENT_TYPE, "application/xml")], sitemap).into_response()
    }

    fn url(&self, site: &str, path: &str) -> String {
        format!("http://{site}.localhost:{}/{path}", self.port)
    }
}

/// The site of reviews turns crawlers away, with a status that means nothing.
pub fn reviews(path: &str) -> Response {
    let turned_away = StatusCode::from_u16(999).unwrap_or(StatusCode::FORBIDDEN);
    if path == "/robots.txt" { StatusCode::NOT_FOUND } else { turned_away }.into_response()
}

fn shelf_page(shelf: &str) -> Response {
    let mut body = link(&format!("/{shelf}/stock"), "What is in stock");
    body += &link("/delivery", "Delivery and returns");
    body.extend(
        (1..=ITEMS).map(|number| link(&format!("/{shelf}/{number}"), &format!("No. {number}"))),
    );
    page(&format!("All {shelf}"), &body)
}

fn item_page(shelf: &str, number: u32) -> Response {
    let picture = match (shelf, number) {
        ("teapots", 7) => r#"<img src="/images/brown-teapot.jpg" alt="A brown teapot">"#,
        ("cups", 2 | 5) => r#"<img src="/images/item.svg">"#,
        _ => r#"<img src="/images/item.svg" alt="Seen from above">"#,
    };
    let title = match (shelf, number) {
        ("trays", 3 | 4) => "A wooden tray".to_owned(),
        _ => format!("No. {number} of our {shelf}"),
    };
    let links = link("/care#washing", "How to wash it") + &link(&format!("/{shelf}"), "Back");
    page(&title, &format!("{picture}\n{links}"))
}

fn link(url: &str, text: &str) -> String {
    format!("<p><a href=\"{url}\">{text}</a>\n")
}

fn page(title: &str, body: &str) -> Response {
    let head = format!("<title>{title}</title>\n<link rel=\"stylesheet\" href=\"/style.css\">");
    Html(format!("<!doctype html>\n<html lang=\"en\">\n{head}\n<h1>{title}</h1>\n{body}"))
        .into_response()
}
