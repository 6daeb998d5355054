// On the page for a request without the token, such as a reload or a new tab: ask again, with it.
const wanted = new URL(location);
if (localStorage.socgymToken && wanted.searchParams.get("token") !== localStorage.socgymToken) {
  wanted.searchParams.set("token", localStorage.socgymToken);
  location.replace(wanted);
}
// The new address of a restarted workbench may be opened in another tab.
addEventListener("storage", () => location.reload());
