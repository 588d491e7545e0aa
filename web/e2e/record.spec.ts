import { checklist, expect, test, workList } from "./harness/fixtures";

test("the digest tells of every item, and the palette finds what a merged run printed", async ({
  sandbox,
  deck,
  page,
}) => {
  const items = checklist(
    "Paint the shed `$ echo '<b>ochre</b>' | tr o O | sed s/Och/umb/ | tee shed`",
    "Mend the gate (id: gate) `$ exit 7`",
    "Oil the gate (needs: gate) `$ touch oil`",
  );
  await sandbox.start(workList(items, 'check = "echo all is well"\nmax_attempts = 2'));
  await deck.open("/digest");
  await expect(page.getByText("Nothing has happened")).toBeVisible();
  await sandbox.request("POST", "/api/deck/tentacles/work/run", { accept: true, parallel: 2 });
  await expect(deck.card("Accepted")).toContainText(/Paint the shed.*merged as/s);
  await expect(deck.card("Needs you")).toContainText(/Mend the gate.*exit code 7.*2 attempts/s);
  await expect(deck.card("Held back")).toContainText(/Oil the gate.*needs gate/s);
  await expect(deck.card("Timeline")).toContainText("Failed");

  await page.keyboard.press("Control+k");
  await page.keyboard.insertText("umbre");
  await page.getByRole("option", { name: "<b>umbre</b>" }).click();
  await expect(deck.card("Attempt 1").locator("pre")).toHaveText("<b>umbre</b>");
  await deck.card("Attempt 1").getByText("Check", { exact: true }).first().click();
  await expect(deck.card("Attempt 1").locator("pre").last()).toHaveText("all is well");
});
