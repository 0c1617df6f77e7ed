from interlock.api.pages import POLICY, STATIC, Pages


def test_the_consoles_files_are_served_under_a_strict_policy_and_revalidated(tmp_path):
    (tmp_path / "views").mkdir()
    (tmp_path / "index.html").write_text("<p>")
    (tmp_path / "views/run.js").write_text("1")
    pages = Pages(tmp_path)
    assert set(pages.files) == {"/", "/index.html", "/views/run.js"}
    home, script = pages.reply("/", ""), pages.reply("/views/run.js", "")
    assert (home.body, home.media_type, script.media_type) == (b"<p>", "text/html", "text/javascript")
    policy = home.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert pages.reply("/", home.headers["etag"]).status_code == 304
    assert pages.reply("/", script.headers["etag"]).status_code == 200


def test_with_no_console_there_are_no_pages(tmp_path):
    assert Pages(tmp_path / "absent").files == {}


def test_the_daemon_gives_anyone_the_console_and_nothing_beside_it(daemon):
    home = daemon.request("GET", "/", token="")
    assert (home.body, home.headers["Content-Security-Policy"]) == (
        (STATIC / "index.html").read_bytes(),
        POLICY,
    )
    for path in ("/../../pages.py", "/..%2F..%2Fpages.py"):
        assert (daemon.request("GET", path, token="").status, daemon.request("GET", path).status) == (
            401,
            404,
        )
