use http::HeaderMap;

use super::*;

fn page(html: &str) -> PageForms {
    let url = "https://example.org/in/login?next=/a".parse().unwrap();
    PageForms::read(html.as_bytes(), &HeaderMap::new(), &url)
}

fn submit(html: &str, fields: &[(&str, &str)]) -> Submission {
    let field = |&(name, value): &(&str, &str)| Field { name: name.into(), value: value.into() };
    let fields: Vec<_> = fields.iter().map(field).collect();
    let page = page(html);
    page.submit(page.best_for(&fields).unwrap(), &fields)
}

fn body(html: &str, fields: &[(&str, &str)]) -> String {
    String::from_utf8(submit(html, fields).body).unwrap()
}

#[test]
fn a_form_is_sent_with_its_defaults_and_its_first_button() {
    let html = "<input form=in name=early value=1><form id=in method=POST>
        <input type=hidden name=token value='a&amp;b+'><INPUT NAME=user value=nobody>
        <input type=checkbox name=on checked><input type=checkbox name=off>
        <input type=radio name=r value=1><input type=radio name=r value=2 checked>
        <input name=disabled disabled><fieldset disabled><input name=inner></fieldset>
        <template><input name=unused></template><script>'<input name=written>'</script>
        <select name=first><option disabled>Choose<option> One  two <option>Three</select>
        <select name=chosen><option value=1>a<option value=2 selected>b</select>
        <select name=many multiple><option selected>a<option>b<option selected>c</select>
        <textarea name=note>\nx\n<y></textarea><button type=button name=show></button>
        <button name=do value=in>Go</button><input type=submit name=cancel></form><input name=late>";
    assert_eq!(
        body(html, &[("user", "é &=")]),
        "early=1&token=a%26b%2B&user=%C3%A9+%26%3D&on=on&r=2&first=One+two&chosen=2&many=a&many=c\
         &note=x%0D%0A%3Cy%3E&do=in"
    );
}

#[test]
fn a_field_can_tick_a_box_or_choose_a_button() {
    let html = "<form><input type=hidden name=keep value=0><input type=checkbox name=keep value=1>
        <button name=do value=join></button><button name=do value=in formaction=/in formmethod=post>";
    let sent = submit(html, &[("keep", "1"), ("do", "in")]);
    assert_eq!(sent.body, b"keep=1&do=in");
    assert!(sent.is_post && sent.action.unwrap().path() == "/in");
    assert!(!submit(html, &[]).is_post);
    assert_eq!(body("<form><input type=image name=go>", &[]), "go.x=0&go.y=0");
}

#[test]
fn the_form_that_signs_in_is_chosen_among_others() {
    let user = "<input name=user><input type=password name=pw>";
    let html = format!(
        "<form action=/search><input name=q></form>
         <form action=/join>{user}<input type=password name=again></form>
         <form action=/quick-join>{user}<input name=email></form><form action=/in>{user}</form>"
    );
    for name in ["user", "misspelt"] {
        assert_eq!(submit(&html, &[(name, "me")]).action.unwrap().path(), "/in");
    }
}

#[test]
fn an_action_is_relative_to_the_base_and_an_empty_one_is_the_page() {
    let action = |form| submit(&format!("<base href=/app/>{form}"), &[]).action.map(String::from);
    assert_eq!(action("<form action=in>").unwrap(), "https://example.org/app/in");
    assert_eq!(action("<form action=''>").unwrap(), "https://example.org/in/login?next=/a");
    assert_eq!(action("<form action='http://['>"), None);
}

#[test]
fn a_form_is_encoded_as_it_asks() {
    let latin = "<meta charset=iso-8859-1>";
    assert_eq!(body(&format!("{latin}<form><input name=a>"), &[("a", "é")]), "a=%E9");
    let utf8 = format!("{latin}<form accept-charset=UTF-8><input name=a>");
    assert_eq!(body(&utf8, &[("a", "é")]), "a=%C3%A9");

    let sent = submit("<form enctype=multipart/form-data><input name=a>", &[("a", "é")]);
    let boundary = sent.content_type.strip_prefix("multipart/form-data; boundary=").unwrap();
    let part = "Content-Disposition: form-data; name=\"a\"\r\n\r\né";
    assert_eq!(sent.body, format!("--{boundary}\r\n{part}\r\n--{boundary}--\r\n").as_bytes());
}

#[test]
fn an_offer_to_sign_out_is_a_link_a_form_or_their_words() {
    for html in ["<a href=/logout>Leave</a>", "<form action=/sign_out>", "<button>Log out"] {
        assert!(page(html).offers_sign_out, "{html}");
    }
    assert!(!page("<a href=/login>Sign in</a> to log out later").offers_sign_out);
}
