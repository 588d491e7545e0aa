//! Reads just enough of a shell command to see which programs it starts.

/// Words that start the command after them.
const WRAPPERS: &[&str] = &[
    "!",
    "{",
    "if",
    "then",
    "elif",
    "else",
    "while",
    "until",
    "do",
    "env",
    "exec",
    "command",
    "time",
    "nice",
    "nohup",
    "timeout",
    "sudo",
    "xvfb-run",
    "cross-env",
    "npx",
    "bunx",
];
/// Programs that do so after `run` or `exec`.
const RUNNERS: &[&str] = &["uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "bundle", "mise"];

/// The simple commands in `text`, each from its program's name on.
pub(super) fn commands(text: &str) -> Vec<Vec<String>> {
    let words = |part: &String| {
        shlex::split(part).unwrap_or_else(|| part.split_whitespace().map(Into::into).collect())
    };
    split(&text.replace("\\\n", " "))
        .iter()
        .map(words)
        .map(unwrapped)
        .filter(|words| !words.is_empty())
        .collect()
}

/// Splits at the operators that are outside quotes and comments.
fn split(text: &str) -> Vec<String> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let (mut quote, mut previous) = (None, ' ');
    for letter in text.chars() {
        match (quote, letter) {
            (Some('#'), '\n') => quote = None,
            (Some('#'), _) => continue,
            _ if previous == '\\' && quote != Some('\'') => {}
            (Some(open), _) if open == letter => quote = None,
            (None, '\'' | '"') => quote = Some(letter),
            (None, '#') if previous.is_whitespace() => quote = Some('#'),
            _ => {}
        }
        match quote {
            None if previous != '\\' && ";&|()`\n".contains(letter) => parts.push(std::mem::take(&mut part)),
            Some('#') => {}
            _ => part.push(letter),
        }
        previous = letter;
    }
    parts.push(part);
    parts
}

fn unwrapped(words: Vec<String>) -> Vec<String> {
    let mut rest = words.as_slice();
    loop {
        rest = match rest {
            [runner, verb, after @ ..]
                if RUNNERS.contains(&runner.as_str()) && ["run", "exec"].contains(&verb.as_str()) =>
            {
                after
            }
            // An assignment, or a wrapper's option or number.
            [word, after @ ..]
                if WRAPPERS.contains(&word.as_str())
                    || word.contains('=')
                    || word.starts_with('-')
                    || word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok() =>
            {
                after
            }
            _ => return rest.to_vec(),
        };
    }
}
