//! What a link's spelling tells, before it is requested.

use url::Url;

use crate::crawl::parameters;

const SIGN_OUT: [&str; 6] = ["logout", "logoff", "signout", "signoff", "abmelden", "deconnexion"];

/// The scheme that was meant, if this one is a slip of one key away from it, as `htp` is.
pub fn mistyped_scheme(scheme: &str) -> Option<&'static str> {
    let web = ["http", "https"];
    if web.contains(&scheme) {
        return None;
    }
    web.into_iter().find(|meant| strsim::osa_distance(scheme, meant) == 1)
}

/// Whether a segment of the path, or a parameter, is the word for signing out.
pub fn is_sign_out_url(url: &Url) -> bool {
    let segments = url.path().split('/').filter_map(|segment| segment.split(['.', ';']).next());
    let in_query = parameters(url).flat_map(|(name, value)| [name, value]);
    // As in `user-logout` and `Special:UserLogout`.
    segments.chain(in_query).map(letters).any(|word| SIGN_OUT.iter().any(|end| word.ends_with(end)))
}

/// The page that a script's router shows for this fragment. `#/` is the document itself.
pub fn route_in(fragment: &str) -> Option<&str> {
    let route = fragment.split('#').next()?;
    let path = route.strip_prefix('!').unwrap_or(route).strip_prefix('/')?;
    (!path.is_empty()).then_some(route)
}

pub fn is_sign_out_text(text: &str) -> bool {
    SIGN_OUT.contains(&letters(text).as_str())
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_another_scheme() {
        for slip in ["htp", "htps", "ttp", "hhttps", "htpp", "httsp"] {
            assert!(mistyped_scheme(slip).is_some(), "{slip}");
        }
        for other in ["http", "https", "ftp", "ftps", "sftp", "smtp", "rtsp", "nntp", "slack"] {
            assert_eq!(mistyped_scheme(other), None, "{other}");
        }
    }

    #[test]
    fn signing_out_is_known_by_its_usual_names() {
        let is_sign_out = |path| is_sign_out_url(&format!("https://e.org{path}").parse().unwrap());
        for path in [
            "/admin/logout/",
            "/users/sign_out",
            "/Account/LogOff.aspx",
            "/wp-login.php?action=logout",
            "/?logout",
            "/wiki/Special:UserLogout",
        ] {
            assert!(is_sign_out(path), "{path}");
        }
        assert!(!is_sign_out("/docs/logout-explained") && !is_sign_out("/blog/outlook"));
        assert!(is_sign_out_text("Sign out") && !is_sign_out_text("How to sign out"));
    }
}
