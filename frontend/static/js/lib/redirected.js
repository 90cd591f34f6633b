// Tells posting.js of a redirect. It is no module, as a user can leave a page before its modules have run.

if (performance.getEntriesByType("navigation")[0].redirectCount > 0) sessionStorage.setItem("redirected", "yes");
