//! A client's environment variables, and the part of them that a server may see.

use std::collections::BTreeMap;

use lspsteer_os::{HOME_VARIABLE, SYSTEM_VARIABLES, variable_name};
use serde::{Deserialize, Serialize};

/// What shells, toolchains and version managers need. A final `*` matches any ending.
const ALLOW_LIST: &str = "
    PATH HOME SHELL TZ LANG LANGUAGE LC_* XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH GIT_SSL_CAINFO
    ASDF_* MISE_* PROTO_* NIX_* HOMEBREW_PREFIX
    NODE_PATH NODE_OPTIONS NODE_EXTRA_CA_CERTS NVM_* FNM_* VOLTA_HOME NODENV_* PNPM_HOME BUN_INSTALL COREPACK_HOME
    VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_* PYTHONPATH PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE
    UV_PROJECT_ENVIRONMENT UV_PYTHON PYRIGHT_PYTHON_* POETRY_VIRTUALENVS_PATH POETRY_CACHE_DIR WORKON_HOME
    HATCH_DATA_DIR MYPYPATH DJANGO_SETTINGS_MODULE DENO_DIR
    CARGO_* RUSTUP_* RUSTC RUSTC_* RUSTFLAGS RUST_SRC_PATH RUST_MIN_STACK SCCACHE_DIR SQLX_OFFLINE PROTOC
    LIBCLANG_PATH OPENSSL_DIR OPENSSL_LIB_DIR OPENSSL_INCLUDE_DIR PYO3_PYTHON
    GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOENV GOENV_* GOFLAGS GOOS GOARCH GOWORK GOTOOLCHAIN GOEXPERIMENT
    GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GO111MODULE CGO_*
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH
    PKG_CONFIG_* SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET
    JAVA_HOME JDK_HOME JDTLS_HOME JENV_* SDKMAN_* MAVEN_HOME M2_HOME GRADLE_HOME GRADLE_USER_HOME ANDROID_HOME
    GEM_HOME GEM_PATH RUBYLIB RBENV_* BUNDLE_GEMFILE BUNDLE_PATH
    LUA_PATH* LUA_CPATH* CHEZSCHEMELIBDIRS CHEZSCHEMELIBEXTS";

/// What the daemon itself reads, beyond what it gives to servers.
const DAEMON_LIST: &str = "LSPSTEER_* GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_*";

/// Families such as `CARGO_*` have members that hold credentials.
const SECRET_WORDS: &[&str] = &["TOKEN", "SECRET", "PASS", "KEY", "AUTH", "CREDENTIAL"];

/// The variables of the client that asked. It has no `Debug`, so that no value reaches a log.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// This process's variables, without those that are not UTF-8. On Windows their names are in capitals.
    pub fn current() -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((variable_name(name.into_string().ok()?), value.into_string().ok()?))
        });
        let mut environment = Self(variables.collect());
        // The daemon has another working directory.
        if let Some(Ok(home)) = environment.get("LSPSTEER_HOME").map(camino::absolute_utf8) {
            environment.0.insert("LSPSTEER_HOME".to_owned(), home.into_string());
        }
        environment
    }

    /// A variable's value; an empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The user's home folder.
    pub fn home(&self) -> Option<&str> {
        self.get(HOME_VARIABLE)
    }

    /// The variables on the allow-list, and those that `extra` (the `pass_environment` setting) names.
    #[must_use]
    pub fn allowed(&self, extra: &[String]) -> Self {
        let extra: Vec<_> = extra.iter().cloned().map(variable_name).collect();
        let usual = || ALLOW_LIST.split_whitespace().chain(SYSTEM_VARIABLES.split_whitespace());
        let is_allowed = |name: &str, value: &str| {
            extra.iter().any(|pattern| matches(pattern, name))
                || usual().any(|pattern| matches(pattern, name)) && !looks_secret(name, value)
        };
        let variables = self.0.iter().filter(|(name, value)| is_allowed(name, value));
        Self(variables.map(|(name, value)| (name.clone(), value.clone())).collect())
    }

    /// What a daemon is told: the allowed variables, lspsteer's own, and git's inline config.
    #[must_use]
    pub fn for_daemon(&self, extra: &[String]) -> Self {
        let own = DAEMON_LIST.split_whitespace().map(str::to_owned);
        self.allowed(&own.chain(extra.iter().cloned()).collect::<Vec<_>>())
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

fn looks_secret(name: &str, value: &str) -> bool {
    let has_login = |address: &str| address.split('/').next().is_some_and(|host| host.contains('@'));
    SECRET_WORDS.iter().any(|word| name.contains(word)) || value.split("://").skip(1).any(has_login)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toolchain_variables_pass_and_secrets_pass_only_when_named() {
        let variables = [
            ("CARGO_HOME", "/cargo"),
            ("CARGO_REGISTRY_TOKEN", "x"),
            ("GOPROXY", "https://me:word@proxy.example/go"),
            ("HTTPS_PROXY", "http://proxy.example/@path"),
            ("LSPSTEER_STOP", "off"),
            ("MISE_GITHUB_TOKEN", "x"),
            ("MY_API_KEY", "x"),
            ("PATH", "/bin"),
        ];
        let all = Environment(variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
        let names = |environment: Environment| environment.0.into_keys().collect::<Vec<_>>().join(" ");
        assert_eq!(names(all.allowed(&[])), "CARGO_HOME HTTPS_PROXY PATH");
        assert_eq!(names(all.for_daemon(&[])), "CARGO_HOME HTTPS_PROXY LSPSTEER_STOP PATH");
        assert_eq!(
            names(all.allowed(&["GOPROXY".into(), "MY_*".into()])),
            "CARGO_HOME GOPROXY HTTPS_PROXY MY_API_KEY PATH"
        );
    }
}
