package main

import (
	"fmt"
	"slices"
)

// fixtures gives the commands that make each file or folder that contenders share.
// They run when it is first named, and are not timed.
var fixtures = func() map[string][]string {
	all := map[string][]string{
		"edited":          {"cp -r $IN edited", "bench task edit edited"},
		"edited.fores":    {"gamepak pack edited -o edited.fores"},
		"next/game.fores": {"mkdir next", "ln edited.fores next/game.fores"},

		"key.key":   {"gamepak keygen -o key"},
		"key.pub":   {"gamepak keygen -o key"},
		"site":      {publish("game.fores", "site")},
		"next-site": {"cp -a site next-site", publish("next/game.fores", "next-site")},
		"player":    {"bench task update site player key.pub"},

		"set":         {"mkdir set", "bench task fill set $SCALE"},
		"indexed-set": {"cp -a set indexed-set", "bench task index indexed-set"},

		"site0": {"mkdir site0"},
	}
	for _, c := range slices.Concat(packers, tightPackers) {
		all[c.output] = []string{c.command}
	}
	// siteN is a host on which v1 to vN were published, and playerN has installed vN.
	for n := 1; n <= 4; n++ {
		site, player, tar := fmt.Sprint("site", n), fmt.Sprint("player", n), fmt.Sprintf("v%d.tar", n)
		all[site] = []string{
			fmt.Sprintf("cp -a site%d %s", n-1, site),
			fmt.Sprintf("gamepak pack $IN/v%d -o history.fores", n),
			publish("history.fores", site),
		}
		all[player] = []string{fmt.Sprintf("bench task update %s %s key.pub", site, player)}
		all[tar] = []string{fmt.Sprintf("tar -C $IN/v%d --sort=name --mtime=@0 -cf %s .", n, tar)}
	}
	return all
}()

func publish(pack, site string) string {
	return fmt.Sprintf("gamepak publish %s --to %s --key key.key", pack, site)
}
