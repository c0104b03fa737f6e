//! scheme-langserver's download, from a stand-in for GitHub on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use lspsteer_testkit::project::Project;
use sha2::{Digest, Sha256};

use crate::{cached, project};

const PROGRAM: &str = "#!/bin/sh\necho scheme\n";
const LISTING: &str = "/repos/ufo5260987423/scheme-langserver/releases/tags/2.1.8";
const HAS_RELEASE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// Serves a release whose listing has `digest`, and whose download redirects to `download`.
/// Also gives the paths that were asked for.
fn serve(digest: Option<String>, download: Option<&'static str>) -> (Project, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let project = project().with_variable("LSPSTEER_GITHUB_API", &address);
    let url = format!("{address}/download");
    let asset = serde_json::json!({"name": "scheme-langserver-x86_64-linux-glibc", "browser_download_url": url, "digest": digest});
    let listing = serde_json::json!({"assets": [asset]}).to_string();
    let (asked, paths) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let (status, body) = match (path, download) {
                (LISTING, _) => ("200 OK", listing.as_str()),
                ("/download", _) => ("302 Found\r\nLocation: /file", ""),
                ("/file", Some(body)) => ("200 OK", body),
                _ => ("404 Not Found", ""),
            };
            asked.send(path.to_owned()).unwrap();
            write!(
                stream,
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    (project, paths)
}

fn digest() -> Option<String> {
    Some(format!("sha256:{:x}", Sha256::digest(PROGRAM)))
}

#[test]
fn a_release_is_downloaded_once_where_there_is_one_for_the_platform() {
    let (project, paths) = serve(digest(), Some(PROGRAM));
    let output = project.lspsteer(&["install", "scheme-langserver"]);
    if !HAS_RELEASE {
        assert!(output.stderr.contains("its releases have no program for"), "{output:?}");
        return;
    }
    output.succeeded();
    project.lspsteer(&["install", "scheme-langserver"]).succeeded();
    assert_eq!(paths.try_iter().collect::<Vec<_>>(), [LISTING, "/download", "/file"]);
    assert_eq!(
        project.shell("\"$LSPSTEER_HOME/servers/scheme-langserver/bin/scheme-langserver\""),
        "scheme\n"
    );
}

#[test]
fn a_download_that_cannot_be_checked_is_not_kept() {
    let faults = [
        (digest(), Some("#!/bin/sh\necho sch"), "does not match the release's digest"),
        (digest(), None, "404"),
        (None, Some(PROGRAM), "with a digest to check it by"),
    ];
    for (digest, download, reason) in faults {
        let (project, _paths) = serve(digest, download);
        let output = project.lspsteer(&["install", "scheme-langserver"]);
        assert!(output.status == 1 && (output.stderr.contains(reason) || !HAS_RELEASE), "{output:?}");
        assert_eq!(cached(&project), [""; 0]);
    }
}
