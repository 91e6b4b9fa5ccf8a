// For an address without the private path, as in a notification. Only this origin can read what it stored.

const root = localStorage.getItem("root");
if (root && document.querySelector("[data-forward]")) location.replace(root + location.pathname);
