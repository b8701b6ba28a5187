// Shows times in the browser's zone, which a team server's may not be, and tells the server of it.

function localise() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const withClock = time.textContent.includes(":");
    if (!withClock && moment % 86400000 === 0) continue; // a date that was saved with no time
    const wall = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString();
    time.textContent = wall.slice(0, withClock ? 16 : 10).replace("T", " ");
  }
}

document.cookie = `byheart_utc_offset=${-new Date().getTimezoneOffset()}; path=/; samesite=lax`;
document.addEventListener("swapped", localise);
localise();
