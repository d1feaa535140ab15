"""The site behind nginx with HTTPS, set up as docs/server.md says; and the pages in Firefox."""

import json
import re
import socket
import ssl
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import trustme
from selenium import webdriver
from selenium.webdriver.common.by import By

from support.browser import PASSWORD
from support.cohorts import write
from support.processes import program, spare_port, started, wait_for
from support.rest import settled, start, upload

MANUAL = Path(__file__).parents[2] / "docs/server.md"


class Proxy:
    def __init__(self, port, token):
        self.port = port
        self.url = f"https://127.0.0.1:{port}"
        self.authority = trustme.CA()
        self._token = token

    def client(self, address="127.0.0.1"):
        self.authority.configure_trust(context := ssl.create_default_context())
        return httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self._token}"},
            transport=httpx.HTTPTransport(verify=context, local_address=address),
            timeout=60,
        )

    def listens(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    running = server[1]
    proxy = Proxy(spare_port(), running.token)
    certificate = proxy.authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    certificate.write_to_path(folder / "site.pem")
    [recipe] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    recipe = re.sub(r"/etc/ssl/[\w./]+", "site.pem", recipe)
    recipe = recipe.replace("listen 443", f"listen 127.0.0.1:{proxy.port}")
    recipe = recipe.replace("http://127.0.0.1:8000", running.url)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    write(folder / "nginx.conf", f"{alone} http {{ access_log off; {paths} {recipe} }}")
    nginx = program("nginx", "/usr/sbin/nginx")
    with started([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]):
        wait_for(proxy.listens)
        yield proxy


def test_events_pass_at_once_and_a_large_upload_whole(proxy, study):
    with proxy.client() as api:
        settled(api, cohort := upload(api, *study))
        run = start(api, cohort, n_rounds=5000, n_hidden=2000)
        with api.stream("GET", f"{run}/events") as stream:
            lines = (line for line in stream.iter_lines() if line.startswith("data:"))
            statuses = (json.loads(line[5:])["status"] for line in lines)
            assert next(statuses) in ("queued", "running")
            api.post(f"{run}/cancel")
            assert list(statuses)[-1] == "cancelled"
        api.post(f"{cohort}/files", files={"files": ("large.txt", bytes(40 * 2**20))})
        assert api.get(f"{cohort}/files").json()[1]["size"] == 40 * 2**20
        api.delete(cohort)


def test_the_sign_in_limit_goes_by_the_real_address(proxy):
    def sign_in(address, claimed):
        with proxy.client(address) as api:
            body = {"name": "nobody", "password": "wrong"}
            return api.post("/auth/sign-in", json=body, headers={"X-Forwarded-For": claimed})

    statuses = [sign_in("127.0.0.2", f"127.0.1.{n}").status_code for n in range(6)]
    assert statuses == [401] * 5 + [429]
    assert sign_in("127.0.0.3", "127.0.0.2").status_code == 401


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.accept_insecure_certs = True
    options.set_preference("network.dns.disabled", True)  # It then calls no other host.
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.implicitly_wait(90)
        yield driver


@pytest.mark.slow
def test_from_signing_in_to_a_result_in_firefox(firefox, proxy, study):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def click(text):
        firefox.find_element(By.XPATH, f"//*[self::button or self::summary][.='{text}']").click()

    firefox.get(f"{proxy.url}/cohorts/new")
    find("[name=name]").send_keys("admin")
    find("[name=password]").send_keys(PASSWORD)
    click("Sign in")
    find("[name=files]").send_keys("\n".join(map(str, study[0].iterdir())))
    find("[name=labels]").send_keys(str(study[1]))
    assert firefox.get_cookies()[0]["secure"]
    assert find("[data-chosen]").text.startswith("40 files chosen")
    click("Upload and read")
    click("Settings")
    find("[name='settings.n_rounds']").send_keys("6")
    find("[name='settings.n_hidden']").send_keys("100")
    click("Start run")

    wait_for(lambda: firefox.find_elements(By.XPATH, "//h2[.='The verdict in full']"))
    assert "tell the groups apart" in find(".verdict h2").text
    firefox.get(f"{firefox.current_url}/findings")
    firefox.execute_script(
        "arguments[0].scrollIntoView()", find("[aria-label='Connectome heatmap']")
    )
    assert find("[aria-label='Connectome heatmap'] .hm image").is_displayed()
    find("[aria-label='Features shown'] tbody button").click()
    assert find("dialog .boxlayer .trace").is_displayed()
