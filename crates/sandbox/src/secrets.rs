//! Where people keep their secrets: in files, and in variables.

use std::path::PathBuf;

const IN_HOME: &str = ".ssh .gnupg .password-store .pki .Xauthority .netrc .git-credentials .git-credential-cache \
    .aws .azure .oci .kube .docker .boto .s3cfg .terraform.d .vault-token .pulumi .fly .1password \
    .npmrc .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .pgpass .my.cnf \
    .bash_history .zsh_history .python_history .psql_history .mysql_history .local/share/fish/fish_history \
    .local/share/keyrings .local/share/kwalletd .cache/huggingface/token .mozilla .thunderbird .octogent \
    Library/Keychains Library/Cookies";
const IN_CONFIG: &str = "gh hub glab-cli tea github-copilot git/credentials gcloud doctl rclone sops op \
    containers/auth.json google-chrome chromium BraveSoftware microsoft-edge Slack";
/// These name files that are secret, wherever they are.
const NAMING_VARIABLES: &str = "SSH_AUTH_SOCK GNUPGHOME XAUTHORITY KUBECONFIG GH_CONFIG_DIR DOCKER_CONFIG \
    CLOUDSDK_CONFIG AZURE_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS";

/// A variable with one of these in its name is a secret.
const SECRET_WORDS: [&str; 8] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSPHRASE", "CREDENTIALS", "ACCESS_KEY", "PRIVATE_KEY", "API_KEY"];
/// These lead to the user's desktop, or to a program that answers with their secrets.
const SESSION_VARIABLES: &str = "DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS GPG_AGENT_INFO SSH_AGENT_PID \
    GIT_ASKPASS SSH_ASKPASS VSCODE_GIT_IPC_HANDLE VSCODE_IPC_HOOK_CLI DOCKER_HOST";
const SECRET_ENDINGS: [&str; 4] = ["_KEY", "_PAT", "_PASS", "_PWD"];
/// The names of the keys to language models begin with these.
const MODEL_PREFIXES: &str = "ANTHROPIC_ CLAUDE_ CODEX_ COPILOT_ GEMINI_ GOOSE_ OPENAI_ OPENCODE_ QWEN_ \
    AWS_BEARER_TOKEN_BEDROCK AZURE_OPENAI_ CEREBRAS_ DASHSCOPE_ DEEPSEEK_ FIREWORKS_ GOOGLE_API_KEY \
    GOOGLE_GENERATIVE_AI_ GROQ_ LITELLM_ MISTRAL_ MOONSHOT_ OLLAMA_ OPENROUTER_ TOGETHER_ XAI_";

pub(crate) fn paths() -> impl Iterator<Item = PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let configs = [Some(home.join(".config")), std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from)];
    let below = |names: &'static str, dir: PathBuf| names.split_whitespace().map(move |name| dir.join(name));
    let named = NAMING_VARIABLES.split_whitespace().filter_map(std::env::var_os);
    below(IN_HOME, home)
        .chain(configs.into_iter().flatten().flat_map(move |config| below(IN_CONFIG, config)))
        .chain(named.flat_map(|list| std::env::split_paths(&list).collect::<Vec<_>>()))
        .filter(|path| path.is_absolute())
}

pub(crate) fn is_secret(variable: &str, is_agent: bool) -> bool {
    let name = variable.to_uppercase();
    let is_for_model = MODEL_PREFIXES.split_whitespace().any(|prefix| name.starts_with(prefix));
    // TOKENIZERS_PARALLELISM and MAX_TOKENS are none.
    let has_word = SECRET_WORDS.iter().any(|word| format!("{name}_").contains(&format!("{word}_")))
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending));
    has_word && !(is_agent && is_for_model)
        || NAMING_VARIABLES
            .split_whitespace()
            .chain(SESSION_VARIABLES.split_whitespace())
            .any(|it| it == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_agent_keeps_the_keys_to_models_and_nobody_any_other_secret() {
        let cases = [
            ("GH_TOKEN", [true, true]),
            ("AWS_SECRET_ACCESS_KEY", [true, true]),
            ("PGPASSWORD", [true, true]),
            ("npm_config__authToken", [true, true]),
            ("SSH_AUTH_SOCK", [true, true]),
            ("STRIPE_API_KEY", [true, true]),
            ("GITHUB_PAT", [true, true]),
            ("MYSQL_PWD", [true, true]),
            ("PWD", [false, false]),
            ("OPENROUTER_API_KEY", [true, false]),
            ("CLAUDE_CODE_OAUTH_TOKEN", [true, false]),
            ("TOKENIZERS_PARALLELISM", [false, false]),
            ("OCTODECK_MAX_TOKENS_PER_RUN", [false, false]),
        ];
        for (name, expected) in cases {
            assert_eq!([false, true].map(|is_agent| is_secret(name, is_agent)), expected, "{name}");
        }
    }
}
