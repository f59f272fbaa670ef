//! The words with which an error page says that there is no such page.

use itertools::Itertools;

const TITLE_SEPARATORS: [char; 9] = ['|', ':', '·', '•', '–', '—', '»', '«', '｜'];

/// Words that an error page may put anywhere in its phrase. Apostrophes are dropped.
const FILLERS: &str = "404 http error oops whoops ooops uh oh sorry were we but the this that \
    requested you are youre looking for \
    fehler die diese leider wurde erreur oups désolé la cette lo sentimos esta erro a ops \
    errore fout de deze ошибка";

/// What is left of a phrase without [`FILLERS`].
const PHRASES: [&str; 43] = [
    "not found",
    "page not found",
    "file not found",
    "url not found",
    "document not found",
    "nothing found",
    "no such page",
    "page was not found",
    "page cant be found",
    "page cannot be found",
    "page can not be found",
    "page could not be found",
    "page couldnt be found",
    "page does not exist",
    "page doesnt exist",
    "page no longer exists",
    "cant find page",
    "cannot find page",
    "couldnt find page",
    "could not find page",
    "nicht gefunden",
    "seite nicht gefunden",
    "seite existiert nicht",
    "seite konnte nicht gefunden werden",
    "page introuvable",
    "page est introuvable",
    "page non trouvée",
    "page nexiste pas",
    "página no encontrada",
    "página no existe",
    "página não encontrada",
    "página não existe",
    "pagina non trovata",
    "pagina niet gevonden",
    "nie znaleziono strony",
    "strona nie została znaleziona",
    "страница не найдена",
    "ページが見つかりません",
    "ページが見つかりませんでした",
    "页面未找到",
    "页面不存在",
    "找不到页面",
    "페이지를 찾을 수 없습니다",
];

/// Whether one of the title's parts is such a phrase. The others name the site.
pub(super) fn is_in_title(title: &str) -> bool {
    title.split(TITLE_SEPARATORS).flat_map(|part| part.split(" - ")).any(is_phrase)
}

/// Whether the text says this and nothing else.
pub(super) fn is_phrase(text: &str) -> bool {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let phrase = words().filter(|word| !FILLERS.split(' ').contains(word)).join(" ");
    PHRASES.contains(&phrase.as_str())
        || (phrase.is_empty() && words().contains(&"404") && !words().contains(&"the"))
}
