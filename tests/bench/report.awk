# Turns the lines of tests/support/figure.h into a Markdown table of medians, and into the SVG file `plot`, which shows
# how far each figure is from its target. `about` says how they were measured.
BEGIN { FS = " [|] " }

$1 == "failed" { names[++count] = $2; failed[$2] = 1 }

$1 == "figure" {
    if (!($2 in rounds)) names[++count] = $2
    for (i = ++rounds[$2]; i > 1 && values[$2, i - 1] > $3 + 0; i--) values[$2, i] = values[$2, i - 1]
    values[$2, i] = $3 + 0
    unit[$2] = $4; side[$2] = $5; bound[$2] = $6 + 0
}

function median(name) {
    return (values[name, int((rounds[name] + 1) / 2)] + values[name, int(rounds[name] / 2) + 1]) / 2
}

function shown(value) { return sprintf(value >= 1000 ? "%.0f" : value >= 100 ? "%.4g" : "%.3g", value) }

# Up to 1, the target is met.
function strain(name) {
    return side[name] == "at most" ? median(name) / bound[name] : bound[name] / (median(name) + 1e-9)
}

function draw(name, y,    width) {
    width = TARGET_WIDTH * (strain(name) < 2 ? strain(name) : 2)
    label = name; gsub(/`/, "", label)
    printf "<text x='%d' y='%d' text-anchor='end'>%s</text>\n", LEFT - 8, y + 11, label > plot
    printf "<rect x='%d' y='%d' width='%.1f' height='14' fill='%s'/>\n", LEFT, y, width,
        (strain(name) <= 1 ? "#2a7fb8" : "#d9730d") > plot
    printf "<text x='%d' y='%d'>%s %s (%s %s)</text>\n", LEFT + 2 * TARGET_WIDTH + 8, y + 11, shown(median(name)),
        unit[name], side[name], bound[name] > plot
}

END {
    print "Medians, with " about ".\n\n| What | Measured | Target | Met |\n|---|---|---|---|"
    for (i = 1; i <= count; i++) {
        name = names[i]
        if (name in failed) {
            print "| " name " | The benchmark failed | | **no** |"
            continue
        }
        verdict = side[name] ? side[name] " " bound[name] " | " (strain(name) <= 1 ? "yes" : "**no**") : "|"
        print "| " name " | " shown(median(name)) " " unit[name] " | " verdict " |"
        if (side[name]) plotted[++bars] = name
    }

    LEFT = 480; TARGET_WIDTH = 140; TOP = 36; ROW = 20
    printf "<svg xmlns='http://www.w3.org/2000/svg' width='1040' height='%d' font-family='sans-serif' font-size='12'>\n",
        TOP + ROW * bars + 8 > plot
    print "<rect width='100%' height='100%' fill='white'/>" > plot
    printf "<text x='%d' y='20' text-anchor='middle'>Shorter is better. The line is the target; bars end at twice that</text>\n",
        LEFT + TARGET_WIDTH > plot
    for (i = 1; i <= bars; i++) draw(plotted[i], TOP + ROW * (i - 1))
    printf "<path d='M%d %dv%d' stroke='black'/>\n</svg>\n", LEFT + TARGET_WIDTH, TOP - 6, ROW * bars + 6 > plot
}
