// On a narrow screen the row of parts scrolls, and must show the one that is open.

const current = document.querySelector(".parts [aria-current]");
if (current) current.parentNode.scrollLeft = current.offsetLeft - current.parentNode.clientWidth / 3;
