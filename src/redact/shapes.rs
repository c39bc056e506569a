//! Secrets that their shape gives away: private keys, known tokens, credentials in a URL or command.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::looks;

/// Shapes that are secret from end to end.
const TOKENS: &[&str] = &[
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z0-9 ]*-----|\z)",
    r"PuTTY-User-Key-File-(?s:.*)",
    r"\bAGE-SECRET-KEY-1[0-9A-Z]{20,}",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"\b(?:gh[pousr]|github_pat|npm|hf|whsec|do[opr]_v1|dckr_pat|shp(?:at|ss|ca)|glsa|glc)_[A-Za-z0-9]\w{19,}[\w=-]*",
    r"\b(?:gl(?:pat|rt|dt|ptt)|xox[abeprs]|xapp|GOCSPX|tskey|sk-(?:proj|ant|svcacct))-[\w.-]{16,}",
    r"\b[sr]k_(?:live|test)_\w{10,}",
    r"\bsk-[A-Za-z0-9]{32,}",
    r"\b(?:AIza|pypi-AgE|ya29\.|hv[sbr]\.)[\w-]{20,}",
    r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
    r"\bdapi[0-9a-f]{32}",
    r"\b[A-Za-z0-9]+\.atlasv1\.[\w=-]{20,}",
    r"[\w.~-]{3}[78]Q~[\w.~-]{30,}",
    r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
    r"\$(?:2[abxy]|[156y]|apr1|argon2(?:id|i|d))\$[\w./$=,+]{20,}",
];

/// Shapes whose one group is the secret.
const CARRIERS: &[&str] = &[
    r#"://[^\s/:"']*:([^\s@"]+(?:@[^\s/@"',]+)*)@"#,
    r"://([\w-]{20,})@",
    r#"\w:([^\s:"']+)@(?:tcp|unix)\("#,
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]+)",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]+)",
    r"webhook\.office\.com/webhookb2/([\w@/-]+)",
    r"api\.telegram\.org/bot([\w:-]+)",
    r"\b(?:Bearer|bearer|Basic) +([\w.~+/-]*[0-9=][\w.~+/=-]*|[\w+/]{16,})",
    r"(?i:\bpassword|\bidentified by) +'([^'\n]+)'",
    r#"\bcurl\b[^\n]*? (?:-u|--user) +["']?[^\s:]*:([^\s"']+)"#,
    r#"\b(?:mysql|mysqldump|mysqladmin)\b[^\n]*? -p["']?([^\s"']+)"#,
    r#"\b(?:sshpass|docker login)\b[^\n]*? -p +["']?([^\s"']+)"#,
    r#"\w:([^\s"':]+)["']? *\| *(?:sudo )?chpasswd"#,
    r#"\becho +(?:-n +)?["']?([^\s"']+)["']? *\|[^\n|]*--(?:password-)?stdin"#,
    r#"\bredis-cli\b[^\n]*? -a +["']?([^\s"']+)"#,
    r#"\b(?:htpasswd +-\w*b\w* +\S+|net user|rabbitmqctl add_user) +\S+ +["']?([^\s"'/][^\s"']*)"#,
    r#"\bvault login +["']?([^\s"'-][^\s"']*)"#,
    r#"ConvertTo-SecureString +(?:-\w+ +)*["']([^\n"']+)"#,
    r"jdbc:oracle:\w+:\w+/([^\s@]+)@",
    r"pagerduty\.com/(?:integration|x-ere)/(\w+)",
    r"[?&](?:code|key)=([\w%-]{30,}=*)",
];

static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let any = [TOKENS, CARRIERS].concat().join("|");
    Regex::new(&format!("(?-u){any}")).expect("the shapes are valid")
});

/// Where the text holds a private key, a known kind of token, or credentials in a URL.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Reading groups costs more than matching, and nearly all text matches nothing.
    let matches = (text.len() >= 8 && SHAPES.is_match(text.as_bytes()))
        .then(|| SHAPES.captures_iter(text.as_bytes()));
    matches.into_iter().flatten().filter_map(move |groups| {
        let whole = groups.get_match();
        let Some(group) = groups.iter().skip(1).flatten().next() else {
            return Some(whole.range());
        };
        let secret = text.get(group.range())?;
        let is_port = secret
            .split_once('/')
            .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        let is_prose = whole.as_bytes()[0].eq_ignore_ascii_case(&b'b') && secret.len() < 8;
        (!is_port && !is_prose && !looks::like_pointer(secret)).then(|| group.range())
    })
}
