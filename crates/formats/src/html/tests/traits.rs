use super::*;

fn article() -> String {
    "<p>The harbour was quiet that evening, and the council met in the library.</p>".repeat(20)
}

#[test]
fn noindex_counts_where_it_is_meant_for_every_robot() {
    for (rules, is_noindex) in [
        ("NoIndex", true),
        ("nofollow noindex", true),
        ("max-snippet: 20, none", true),
        ("unavailable_after: Friday, 25-Jun-2030 15:00:00 GMT, noindex", true),
        ("index, max-image-preview: none", false),
        ("somebot: nofollow, noindex", false),
    ] {
        let in_header = response("", &[&format!("X-Robots-Tag: {rules}")]).traits;
        let in_meta = traits(&format!("<meta name=Robots content='{rules}'>"));
        assert_eq!((in_header.is_noindex, in_meta.is_noindex), (is_noindex, is_noindex), "{rules}");
    }
    assert!(!traits("<meta name=description content=noindex>").is_noindex);
}

#[test]
fn only_a_policy_in_force_upgrades_requests() {
    let policy = "default-src *; Upgrade-Insecure-Requests";
    let upgrades = |header: &str| response("", &[header]).upgrades_requests;
    assert!(upgrades(&format!("Content-Security-Policy: {policy}")));
    assert!(!upgrades(&format!("Content-Security-Policy-Report-Only: {policy}")));
    assert!(!upgrades("Content-Security-Policy: default-src *"));
    let meta = format!("<meta http-equiv=Content-Security-Policy content='{policy}'>");
    assert!(page(&meta).upgrades_requests);
}

#[test]
fn a_page_that_scripts_have_yet_to_draw_is_a_shell() {
    let head = "<title>Shop</title><link rel=icon href=i><style>p { margin: 0 }</style>
        <script type=module src=app.js></script>";
    for (body, is_shell) in [
        ("<div id=app></div>", true),
        (
            "<noscript>This needs scripts. <a href=help>Help</a><img src=a></noscript><div></div>",
            true,
        ),
        ("<app-root>Loading&hellip;</app-root>", true),
        ("<div id=root><img src=logo>Loading, please wait...</div>", true),
        ("<div id=root><svg><circle/></svg></div>", true),
        ("<p>Please enable JavaScript to use this site.</p>", true),
        ("<template><a href=a>Text</a></template>&nbsp;", true),
        ("<img src=photo>", false),
        ("<video src=film></video>", false),
        ("<svg><circle/></svg>", false),
        ("<p>Back on Monday.</p>", false),
        ("<h1>Uploading files</h1>", false),
        ("<p>The loading bay is closed on Sundays.</p>", false),
        ("<a href=next></a>", false),
        ("<meta http-equiv=refresh content='0; url=next'>", false),
        ("<frameset><frame src=a></frameset>", false),
    ] {
        let traits = traits(&format!("{head}{body}"));
        assert_eq!((traits.has_scripts, traits.is_script_shell), (true, is_shell), "{body}");
    }
    let with_data = traits("<div id=app></div><script type=application/ld+json>{}</script>");
    assert!(!with_data.has_scripts && !with_data.is_script_shell);
}

#[test]
fn a_sign_in_form_has_a_password_field_and_little_else() {
    let form = "<h1>Sign in</h1><form><label>Name <input name=user></label>
        <label>Password <input type=Password autocomplete=current-password></label></form>
        <a href=reset>Lost your password?</a>";
    let languages = format!("<select>{}</select>", "<option>Português do Brasil".repeat(100));
    for (html, is_form) in [
        (form.to_owned(), true),
        (format!("{form}{languages}<footer>{}</footer>", article()), true),
        (form.replace("current-password", "new-password"), false),
        (format!("{form}{}", article()), false),
        (format!("{}{form}", article()), false),
        (format!("{form}{}", "<a href=story>A story</a>".repeat(50)), false),
        (format!("<p>Welcome.</p><aside>{form}</aside>"), false),
    ] {
        assert_eq!(traits(&html).is_sign_in_form, is_form, "{html}");
    }
}

#[test]
fn an_error_page_is_known_by_its_title_or_its_first_heading() {
    for (words, is_error) in [
        ("404", true),
        ("Error 404: Not Found", true),
        ("Oops! That page can&rsquo;t be found.", true),
        ("Sorry, this page does not exist", true),
        ("We couldn't find the page you're looking for", true),
        ("Seite nicht gefunden", true),
        ("Cette page n'existe pas", true),
        ("Страница не найдена", true),
        ("How to fix 404 errors", false),
        ("Lost and not found", false),
        ("Room 404", false),
        ("The 404", false),
        ("555-404-1234", false),
        ("Error", false),
        ("", false),
    ] {
        for html in [
            format!("<title>{words}</title>"),
            format!("<title>Shop | {words} - Tea</title>"),
            format!("<title>Shop</title><nav>{}</nav><h1><b>{words}</b></h1>Go home", article()),
        ] {
            assert_eq!(traits(&html).says_not_found, is_error, "{html}");
        }
    }
    assert!(!traits("<h1>Statuses</h1><h1>404</h1>").says_not_found);
    let reference = format!("<title>404 Not Found</title><h1>404 Not Found</h1>{}", article());
    assert!(!traits(&reference).says_not_found);
}

#[test]
fn a_refresh_moves_on_only_to_another_page() {
    for (refresh, moves_on) in
        [("0; url=other", true), ("0; url=?a", true), ("9; url=page#a", false), ("9", false)]
    {
        let in_header = response("", &[&format!("Refresh: {refresh}")]).traits;
        let in_meta = traits(&format!("<meta http-equiv=refresh content='{refresh}'>"));
        assert_eq!((in_header.moves_on, in_meta.moves_on), (moves_on, moves_on), "{refresh}");
    }
}
