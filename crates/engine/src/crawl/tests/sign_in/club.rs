//! A site with a sign-in form and sessions that end.

use super::super::*;

pub const PAGES: usize = 40;
pub const FORM: &str = "<form method=post action=/enter><input type=hidden name=token value=t>
    <input name=user><input type=password name=pw><button name=go value=1>Go</button></form>";

/// How the site answers a stranger.
#[derive(Debug, Clone, Copy)]
pub enum Rebuff {
    Redirect(&'static str),
    Form,
    Status(u16),
}

pub const REBUFFS: [Rebuff; 5] = [
    Rebuff::Redirect("/door"),
    Rebuff::Redirect("/goodbye"),
    Rebuff::Form,
    Rebuff::Status(401),
    Rebuff::Status(403),
];

/// Answers in the site's place, and is told whether a member asks.
pub type Special = fn(&str, &Request, bool) -> Option<Reply>;

/// Its form is at `/door`.
pub struct Club {
    pub rebuff: Rebuff,
    pub password: &'static str,
    /// The cookie of the one session that lives, and how many more requests it is good for.
    pub session: Option<(String, usize)>,
    pub session_length: usize,
    /// Each response to a member replaces the cookie.
    pub rotates: bool,
    pub issued: usize,
    pub special: Special,
}

impl Club {
    pub fn new(rebuff: Rebuff) -> Self {
        Self {
            rebuff,
            password: "right",
            session: None,
            session_length: usize::MAX,
            rotates: false,
            issued: 0,
            special: |_, _, _| None,
        }
    }

    pub async fn open(self) -> (Audit, Arc<Mutex<Self>>) {
        let club = Arc::new(Mutex::new(self));
        let site = club.clone();
        let answer = move |url: &str, request: &Request| {
            Some(site.lock().answer(url, request).after(SECOND / 50))
        };
        (Audit::with("", answer).await, club)
    }

    pub fn issue(&mut self, requests: usize) -> String {
        self.issued += 1;
        let cookie = format!("id=secret{}", self.issued);
        self.session = Some((cookie.clone(), requests));
        cookie
    }

    pub fn answer(&mut self, url: &str, request: &Request) -> Reply {
        let cookies = header(request, "cookie");
        let sent = |cookie: &str| cookies.split("; ").any(|sent| sent == cookie);
        let session = self.session.as_mut().filter(|(cookie, left)| sent(cookie) && *left > 0);
        let left = session.map(|(_, left)| {
            *left -= 1;
            *left
        });
        if let Some(reply) = (self.special)(url, request, left.is_some()) {
            return reply;
        }
        let reply = match (url, left) {
            ("/door", _) => return html(FORM).header("set-cookie", "csrf=t"),
            ("/enter", _) => return self.enter(request),
            ("/robots.txt" | "/sitemap.xml", _) => return Reply::status(404),
            ("/goodbye", _) => return html("Goodbye"),
            (_, None) if self.rotates => return self.rebuff(),
            (_, None) => return self.rebuff().header("set-cookie", "id=; Path=/; Max-Age=0"),
            ("/leave", _) => {
                self.session = None;
                return redirect("/door");
            }
            ("/", _) => index(PAGES),
            _ if number(url).is_some() => links(["/"]),
            _ => Reply::status(404),
        };
        match left.filter(|_| self.rotates) {
            Some(left) => reply.header("set-cookie", &format!("{}; Path=/", self.issue(left))),
            None => reply,
        }
    }

    fn enter(&mut self, request: &Request) -> Reply {
        let headers = ["origin", "referer"].map(|name| header(request, name));
        assert_eq!(headers, [HOME, &format!("{HOME}/door")]);
        assert!(header(request, "cookie").contains("csrf=t"));
        let right = format!("token=t&user=me&pw={}&go=1", self.password);
        if request.body.as_deref() != Some(right.as_bytes()) {
            return html(FORM);
        }
        redirect("/").header("set-cookie", &self.issue(self.session_length))
    }

    fn rebuff(&self) -> Reply {
        match self.rebuff {
            Rebuff::Redirect(to) => redirect(to),
            Rebuff::Form => html(FORM),
            Rebuff::Status(status) => Reply::status(status),
        }
    }
}

pub fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers.get(name).map_or("", |value| value.to_str().unwrap())
}
