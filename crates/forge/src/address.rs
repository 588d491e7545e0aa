//! Which repository on which forge a remote's address names.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// With neither user nor port.
    pub host: String,
    /// Where the forge's pages are. For an ssh address that is a guess.
    pub site: String,
    pub owner: String,
    pub name: String,
}

impl Address {
    /// `None` for a folder.
    pub fn parse(url: &str) -> Option<Self> {
        let (scheme, (authority, path)) = match url.split_once("://") {
            Some((scheme, rest)) => (scheme, rest.split_once('/')?),
            None => ("ssh", url.split_once(':').filter(|(authority, _)| !authority.contains('/'))?),
        };
        let authority = authority.rsplit('@').next().filter(|authority| !authority.is_empty())?;
        let host = authority.rsplit_once(':').map_or(authority, |(host, _)| host).to_lowercase();
        let mut parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (name, owner) = (parts.pop()?, parts.pop()?);
        let site = match scheme {
            "http" | "https" => [vec![&*format!("{scheme}://{authority}")], parts].concat().join("/"),
            _ => format!("https://{host}"),
        };
        let name = name.strip_suffix(".git").unwrap_or(name).to_owned();
        Some(Self { host, site, owner: owner.to_owned(), name })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_names_its_site_and_never_a_password() {
        let cases = [
            ("git@github.com:ada/shop.git", "github.com", "https://github.com"),
            ("ssh://git@Forge.example:2222/ada/shop", "forge.example", "https://forge.example"),
            ("https://ada:secret@example.com/git/ada/shop.git/", "example.com", "https://example.com/git"),
            ("http://127.0.0.1:3000/ada/shop.git", "127.0.0.1", "http://127.0.0.1:3000"),
        ];
        for (url, host, site) in cases {
            let [host, site, owner, name] = [host, site, "ada", "shop"].map(str::to_owned);
            assert_eq!(Address::parse(url), Some(Address { host, site, owner, name }), "{url}");
        }
        for folder in ["/srv/ada/shop.git", "../a:b/shop", "file:///srv/ada/shop"] {
            assert_eq!(Address::parse(folder), None, "{folder}");
        }
    }
}
