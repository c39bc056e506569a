//! GitHub Enterprise Server, behind a proxy, with a certificate from a private authority.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use planward_testkit::cast::MAINTAINER;
use planward_testkit::{GitHub, Mode, Outcome, Plan, Port, Status, World, eventually};
use serde_json::json;

use crate::project::{Project, succeeds};

/// TLS in front of the fake GitHub.
pub struct Server {
    socat: Child,
    port: Port,
    files: Project,
}

impl Server {
    pub fn before(github: &GitHub) -> Self {
        let (files, port) = (Project::new(), Port::reserve());
        for certificate in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=localhost -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false",
        ] {
            let request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
            succeeds(
                files
                    .command("openssl")
                    .args(request.split(' ').chain(certificate.split(' '))),
            );
        }
        let listen = format!(
            "OPENSSL-LISTEN:{},bind=127.0.0.1,reuseaddr,fork,verify=0,cert=cert.pem,key=key.pem",
            port.address().port()
        );
        let behind = github.url().replace("http://", "TCP:");
        let socat = files
            .command("socat")
            .args([listen, behind])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        assert!(eventually(|| TcpStream::connect(port.address()).is_ok()));
        Self { socat, port, files }
    }

    fn host(&self) -> String {
        format!("localhost:{}", self.port.address().port())
    }

    pub fn api(&self) -> String {
        format!("https://{}/api/v3", self.host())
    }

    pub fn authority(&self) -> String {
        self.files.path().join("ca.pem").display().to_string()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.socat.kill();
        let _ = self.socat.wait();
    }
}

/// A proxy that tunnels to the server only, and counts its tunnels.
fn proxy(server: &Server) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let tunnels = Arc::new(AtomicUsize::new(0));
    let (count, wanted, address) = (
        tunnels.clone(),
        format!("CONNECT {} ", server.host()),
        server.port.address(),
    );
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            if !head.first().is_some_and(|line| line.starts_with(&wanted)) {
                continue;
            }
            count.fetch_add(1, Ordering::SeqCst);
            let server = TcpStream::connect(address).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || {
                    io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write))
                });
            }
        }
    });
    (url, tunnels)
}

fn destroy() -> Plan {
    Plan::new().delete("aws_s3_bucket.logs", json!({}))
}

#[test]
fn the_service_reaches_github_through_the_proxy_once_it_trusts_the_authority() {
    let world = World::builder(env!("CARGO_BIN_EXE_planward"), Mode::Service).build();
    let (server, service) = (Server::before(&world.github), world.service());
    let (proxy, tunnels) = proxy(&server);
    service.set_env("PLANWARD_GITHUB_API_URL", &server.api());
    service.set_env("HTTPS_PROXY", &proxy);
    let doctor = Outcome::of(&mut service.command(&["doctor"]));
    doctor.exits(1).says("UnknownIssuer").says("SSL_CERT_FILE");
    assert!(world.github.requests().is_empty());

    service.set_env("SSL_CERT_FILE", &server.authority());
    let before = tunnels.load(Ordering::SeqCst);
    service.start();
    let pr = world.open_pr();
    pr.submit("default", destroy());
    pr.approve(MAINTAINER);
    assert_eq!(pr.status(), Status::Passed);
    assert!(tunnels.load(Ordering::SeqCst) > before);
    assert!(
        world
            .github
            .requests()
            .iter()
            .all(|it| it.is_to_issuer() || it.path.starts_with("/api/v3/"))
    );
}

#[test]
fn the_action_alone_does_the_same_and_honours_no_proxy() {
    let world = World::start(env!("CARGO_BIN_EXE_planward"), Mode::ActionAlone);
    let (server, pr) = (Server::before(&world.github), world.open_pr());
    let (proxy, tunnels) = proxy(&server);
    let job = || {
        pr.plan_job()
            .env("GITHUB_API_URL", &server.api())
            .env("HTTPS_PROXY", &proxy)
    };
    let directory = server.files.path().to_str().unwrap();

    let direct = job()
        .env("SSL_CERT_DIR", directory)
        .env("NO_PROXY", "localhost");
    direct.submit("default", destroy()).exits(0);
    assert_eq!(tunnels.load(Ordering::SeqCst), 0);
    assert_eq!(pr.status(), Status::Failed);

    job()
        .env("SSL_CERT_FILE", &server.authority())
        .verify("default", destroy())
        .exits(4);
    assert!(tunnels.load(Ordering::SeqCst) > 0);
    job()
        .verify("default", destroy())
        .exits(1)
        .says("UnknownIssuer");
}
