//! The served page in a real browser, on the morning after a scripted night.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

use workhorse_kit::qa::Host;
use workhorse_kit::qa::browser::{self, Page};
use workhorse_kit::qa::plan::Locator;
use workhorse_tests::night::{Night, QUESTIONS};
use workhorse_tests::{Cmd, Running, Sandbox, Script, Value, example, json, real, wait_until};

const PHONE: (u32, u32) = (360, 740);
const DESK: (u32, u32) = (900, 1180);

/// `serve`, and a browser of the sandbox's own that shows it.
struct Reader<'a> {
    sandbox: &'a Sandbox,
    page: Page,
    server: Option<Running>,
}

impl<'a> Reader<'a> {
    fn open(sandbox: &'a Sandbox, size: (u32, u32), prefers_dark: bool) -> Self {
        let scheme = format!("--blink-settings=preferredColorScheme={}", u8::from(!prefers_dark));
        let chromium = real::program("chromium");
        sandbox.stand_in("browser", &format!("exec '{}' {scheme} \"$@\"", chromium.display()));
        let runner = workhorse_process::Runner::default().env("HOME", sandbox.home());
        let host = Host { browser: Some(sandbox.path("bin/browser")), runner };
        let launched =
            browser::launch(&host, &sandbox.path("profile"), &sandbox.path("browser.log")).unwrap();

        let mut server = sandbox.command("workhorse-coder").args(["serve", "--port", "0"]).spawn();
        server.wait_for_stderr("open that in a browser");
        let mut page = Page::fresh(&launched.cdp_url, size, &[]).unwrap();
        page.goto(server.stdout().trim()).unwrap();
        Self { sandbox, page, server: Some(server) }
    }

    #[track_caller]
    fn ask(&mut self, expression: &str) -> Value {
        self.page.evaluate(expression).unwrap()
    }

    /// What a reader sees of the elements that match.
    fn text(&mut self, selector: &str) -> String {
        let seen =
            format!("[...document.querySelectorAll('{selector}')].map(it => it.innerText).join('\\n')");
        self.page.evaluate(&seen).unwrap()
    }

    #[track_caller]
    fn wait_for(&mut self, selector: &str, text: &str) {
        wait_until(&format!("`{selector}` shows `{text}`"), || self.text(selector).contains(text));
    }

    #[track_caller]
    fn click(&mut self, selector: &str) {
        self.page.click(&Locator::Css(selector.into())).unwrap();
    }

    #[track_caller]
    fn fill(&mut self, label: &str, text: &str) {
        self.page.fill(&Locator::Label(label.into()), text).unwrap();
    }

    fn press(&mut self, keys: &[&str]) {
        for key in keys {
            self.page.press(None, key).unwrap();
        }
    }

    /// `cargo xtask screenshot` names a folder.
    fn photograph(&mut self, name: &str, whole: bool) {
        let picture = self.page.screenshot(whole).unwrap();
        if let Some(folder) = std::env::var_os("WORKHORSE_SCREENSHOTS") {
            fs_err::write(std::path::Path::new(&folder).join(format!("{name}.png")), picture).unwrap();
        }
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        browser::end_launched(&self.sandbox.path("profile"));
    }
}

fn sandbox() -> Sandbox {
    let mut sandbox = real::sandbox(&[]);
    sandbox.set_env("WORKHORSE_AWAIT_POLL_S", "0.05");
    sandbox.set_env("AGENT_RUNS_DIR", sandbox.path("runs"));
    sandbox
}

fn errand<'a>(sandbox: &'a Sandbox, id: &str) -> Cmd<'a> {
    sandbox.program(example("workhorse-cli", "errand")).args(["--run-id", id])
}

#[test]
fn in_the_morning_a_question_is_answered_and_finished_work_is_read_with_no_terminal() {
    /// Whether all text has enough contrast against a card, and whether a card is dark.
    const CONTRAST: &str = "(() => {
        const linear = part => part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4;
        const light = colour => (([r, g, b]) => 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05)(colour.match(/\\d+/g).map(linear));
        const card = light(getComputedStyle(document.querySelector('.card')).backgroundColor);
        const inks = [...document.querySelectorAll('main :not(.primary)')].map(it => light(getComputedStyle(it).color));
        return [inks.every(ink => Math.max(ink, card) / Math.min(ink, card) >= 4.5), card < 0.2];
    })()";
    let sandbox = sandbox();
    let night = Night::plan(&sandbox, 1);
    let _run = night.until_morning();

    for (name, size, dark) in
        [("phone-light", PHONE, false), ("phone-dark", PHONE, true), ("serve", DESK, false)]
    {
        let mut reader = Reader::open(&sandbox, size, dark);
        for question in &QUESTIONS {
            reader.wait_for(".question h3", question.story);
            reader.wait_for(".question .asked", question.text);
            reader.wait_for(".choices button:has(.pill)", question.choices[0]);
        }
        assert_eq!(reader.text("h2"), "Needs you\nReady\nRunning");
        assert_eq!(reader.text("#ready .pill.done").lines().count(), Night::independent().len());
        assert!(reader.text("#running").contains("of $60.00") && reader.text(".diff").trim().is_empty());
        reader.click("#ready details:first-of-type summary");
        assert!(reader.text(".diff .added").contains("+add-item"));
        assert!(reader.text("#ready td").contains("`notes/add-item.md` names the story."));
        assert!(reader.text("#ready code").contains("feat/cart"));
        assert_eq!(reader.ask(CONTRAST), json!([true, dark]));
        assert_eq!(reader.ask("(scrollTo(0, 0), document.documentElement.scrollWidth <= innerWidth)"), true);
        reader.photograph(name, size == PHONE);
    }

    let mut reader = Reader::open(&sandbox, PHONE, false);
    reader.click("#ready details:first-of-type summary");
    reader.fill("Your answer for apply-coupon", "No, never on a sale");
    // Another question arrives above the one that is being answered.
    let greets = Script::new().reply("greet", json!({"greeting": "Hi"})).to_string();
    let script = sandbox.write("greets.yml", greets);
    let _other =
        errand(&sandbox, "ask").param("ask", true).args(["--cli", "script", "--script"]).arg(script).spawn();
    reader.wait_for("#needs", "Was greeting 1 kind?");
    assert_eq!(
        reader.ask("[document.activeElement.value, document.title]"),
        json!(["No, never on a sale", "(4) acme · workhorse"])
    );
    assert_ne!(reader.text(".diff").trim(), "");

    reader.press(&["Tab", "Enter"]);
    reader.wait_for("#ready", "apply-coupon");
    reader.wait_for("#ready", "show-savings");
    assert!(!reader.text("#needs").contains("coupon"));
    reader.click(".question:has([aria-label$=add-tax]) [value=b]");
    reader.wait_for("#ready", "add-tax");
    let prompts = sandbox.sh("cat \"$AGENT_RUNS_DIR\"/coder-night/turns/*/prompt.md").run();
    prompts.stdout_has("No, never on a sale").stdout_has("For each line.");
}

#[test]
fn a_run_is_steered_from_the_page_and_an_agents_markup_stays_text() {
    const MARKUP: &str =
        "'\"></textarea></pre><script>ran = 1</script><img src=x onerror='ran = 2'> &amp; {{ key }}";
    let sandbox = sandbox();
    let mut reader = Reader::open(&sandbox, DESK, false);
    assert!(reader.text("main").contains("Nothing needs you."));
    sandbox.repo().write("check.png", reader.page.screenshot(false).unwrap());
    let script = Script::new().reply("greet", json!({"greeting": MARKUP}));
    let run = errand(&sandbox, "one")
        .param("name", MARKUP)
        .param("branch", MARKUP)
        .param("rounds", 3)
        .param("ask", true);
    let run = run.args(["--budget-turns", "1"]).script(&script).spawn();

    reader.wait_for(".question h3", MARKUP);
    reader.click("[value=pause]");
    run.wait().exits(130);
    reader.wait_for(".question button", "Answer and go on");
    reader.fill("Your answer for", "Yes.");
    reader.press(&["Control+Enter"]);

    reader.wait_for(".question", "the budget is 1 turn");
    reader.fill("Your answer for", "perhaps");
    reader.click(".question button");
    reader.wait_for("#news.refused", "could not be read");
    reader.fill("New budget of errand-one", "5");
    reader.press(&["Enter"]);
    reader.wait_for(".question", "Was greeting 2 kind?");
    // What was typed for the question that has gone is still there.
    assert_eq!(reader.ask("document.querySelector('.gone textarea').value"), "perhaps");

    reader.click("#ready summary");
    assert_eq!(reader.text("#ready code"), MARKUP);
    assert_eq!(reader.ask("document.images[0].decode().then(() => document.images[0].naturalWidth)"), DESK.0);
    assert_eq!(
        reader.ask("[typeof ran, document.querySelectorAll('body script, [onerror]').length]"),
        json!(["undefined", 0])
    );

    reader.click("[value=stop]");
    reader.wait_for("#needs", "interrupted by `control stop`");
    reader.click("[value=resume]");
    reader.wait_for("#running", "waiting for your answer");
    reader.click("[value=stop]");
    reader.wait_for("#running", "Nothing is running.");

    reader.server.take().unwrap().kill();
    reader.wait_for("#lost", "out of date");
}
