//! A run's report in a real browser.

#![expect(clippy::unwrap_used, reason = "a helper reports trouble by failing the test")]

use workhorse_kit::qa::Host;
use workhorse_kit::qa::browser::{self, Page};
use workhorse_tests::{Cmd, Sandbox, Script, Value, demo, example, json, real};

/// A browser of the sandbox's own, which ends with it.
struct Browser<'a> {
    sandbox: &'a Sandbox,
    page: Page,
}

impl<'a> Browser<'a> {
    fn start(sandbox: &'a Sandbox, prefers_dark: bool) -> Self {
        let scheme = format!("--blink-settings=preferredColorScheme={}", u8::from(!prefers_dark));
        sandbox
            .stand_in("browser", &format!("exec '{}' {scheme} \"$@\"", real::program("chromium").display()));
        let runner = workhorse_process::Runner::default().env("HOME", sandbox.home());
        let host = Host { browser: Some(sandbox.path("bin/browser")), runner };
        let launched =
            browser::launch(&host, &sandbox.path("profile"), &sandbox.path("browser.log")).unwrap();
        Self { sandbox, page: Page::attach(&launched.cdp_url).unwrap() }
    }

    /// Has the command write its report, and opens that.
    fn open(&mut self, command: Cmd) {
        let file = self.sandbox.repo().path(command.arg("report").run().success().stdout.trim_end());
        self.page.goto(&format!("file://{}", file.display())).unwrap();
    }

    fn unfold(&mut self) {
        self.ask("[...document.querySelectorAll('details')].map(details => details.open = true)");
    }

    #[track_caller]
    fn ask(&mut self, expression: &str) -> Value {
        self.page.evaluate(expression).unwrap()
    }

    /// The text of each element that matches.
    fn texts(&mut self, selector: &str) -> Value {
        self.ask(&format!("[...document.querySelectorAll('{selector}')].map(it => it.textContent)"))
    }
}

impl Drop for Browser<'_> {
    fn drop(&mut self) {
        browser::end_launched(&self.sandbox.path("profile"));
    }
}

fn errand(sandbox: &Sandbox) -> Cmd<'_> {
    sandbox.program(example("workhorse-cli", "errand"))
}

#[test]
fn an_agents_markup_is_shown_as_text_and_the_page_lets_no_script_run() {
    const MARKUP: &str =
        "'\"></pre></svg></title><script>ran = 1</script><img src=x onerror='ran = 2'><!-- &amp;";
    let sandbox = real::sandbox(&[]);
    let mut browser = Browser::start(&sandbox, false);
    sandbox.repo().write("check.png", browser.page.screenshot(false).unwrap());
    let script = Script::new().reply("greet", MARKUP).reply("greet", json!({"greeting": MARKUP}));
    errand(&sandbox).param("name", MARKUP).script(&script).run().success();

    browser.open(errand(&sandbox));
    browser.unfold();

    assert_eq!(browser.texts(".notice pre"), json!([MARKUP]));
    assert_eq!(browser.texts(".exchange pre")[1], MARKUP);
    assert_eq!(browser.texts("#cost tbody th")[1], MARKUP);
    assert_eq!(
        browser.texts("script, [onerror], [src]:not([src^=data]), [href]:not([href^=\"#\"])"),
        json!([])
    );
    let decoded = "(image => (image.loading = 'eager', image.decode()).then(() => image.naturalWidth))";
    assert_eq!(browser.ask(&format!("{decoded}(document.images[0])")), 1440);
    // Should the escaping ever fail, the policy still holds.
    let planted = "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 3'}))";
    assert_eq!(browser.ask(&format!("({planted}, typeof ran)")), "undefined");
}

#[test]
fn nested_flows_are_drawn_with_their_path_and_read_well_in_light_and_dark() {
    /// The least contrast of the page's kinds of text against a card, and whether a card is dark.
    const CONTRAST: &str = "(() => {
        const linear = part => part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4;
        const light = colour => (([r, g, b]) => 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05)(colour.match(/\\d+/g).map(linear));
        const style = selector => getComputedStyle(document.querySelector(selector));
        const card = light(style('.card').backgroundColor);
        const inks = ['h1', '.quiet', '.pill'].map(it => light(style(it).color))
            .concat(['.state.taken text', '.state:not(.taken) text', '.state a'].map(it => light(style(it).fill)));
        return [Math.min(...inks.map(ink => Math.max(ink, card) / Math.min(ink, card))) >= 4.5, card < 0.2];
    })()";
    const SPILLED: &str = "[...document.querySelectorAll('.state')].filter(state => {
        const [box, text] = ['rect', 'text'].map(it => state.querySelector(it).getBoundingClientRect());
        return text.right > box.right || text.height < 10;
    }).map(state => state.textContent)";
    const DEAD_LINKS: &str = "[...document.querySelectorAll('a')].map(it => it.getAttribute('href'))
        .filter(href => href != '#top' && !document.querySelector(href))";
    let sandbox = real::sandbox(&[]);
    sandbox.repo().add_sample("coder");
    let run = sandbox.command("workhorse-coder").arg("--params-file").arg(demo("coder").join("params.json"));
    run.script(&Script::of_demo("coder")).run().success();

    for dark in [false, true] {
        let mut browser = Browser::start(&sandbox, dark);
        browser.open(sandbox.command("workhorse-coder"));
        browser.unfold();
        assert_eq!(browser.ask(CONTRAST), json!([true, dark]));
        assert_eq!((browser.ask(SPILLED), browser.ask(DEAD_LINKS)), (json!([]), json!([])));
        assert_eq!(browser.ask("document.documentElement.scrollWidth <= innerWidth"), true);
        assert_eq!(browser.texts(".turn > summary b"), json!(sandbox.repo().run_dir().asked()));
        let taken = browser.texts("#flow-Coder .edge.taken").to_string();
        assert!(taken.contains("start → claim_story") && !taken.contains("select_epic"), "{taken}");
        assert_ne!(browser.texts("#flow-Dev .state.taken"), json!([]));
    }
}

#[test]
fn two_hundred_work_items_are_folded_away_until_they_are_asked_for() {
    let sandbox = real::sandbox(&[]);
    let names: Vec<String> = (1..=200).map(|number| format!("story-{number}")).collect();
    let script = Script::new().reply("greet", json!({"greeting": "Hi"}));
    errand(&sandbox).arg("crowd").param("names", json!(names)).script(&script).run().success();

    let mut browser = Browser::start(&sandbox, false);
    browser.open(errand(&sandbox));

    assert_eq!(browser.texts("#turns > .list > details > summary b"), json!(names));
    assert_eq!(browser.texts("#turns details[open]"), json!([]));
    // A line for each, and a few screens for all the rest.
    assert_eq!(browser.ask("document.documentElement.scrollHeight < 200 * 40 + 4000"), true);
}
