# Draws alpha against the number of steps as SVG. Input: kind, steps, cores, alpha; sorted by line.
function x(steps) { return 60 + steps * 26 }
function y(alpha) { return 290 - (alpha - 0.6) * 250 / (top - 0.6) }
function label(at_x, at_y, anchor, text) {
    printf "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", at_x, at_y, anchor, text
}
function stroke(name) {
    return sprintf("fill=\"none\" stroke-width=\"2\" stroke=\"%s\"%s", name ~ / 1 / ? "#0072b2" : "#d55e00",
                   name ~ /^mixed/ ? " stroke-dasharray=\"6 4\"" : "")
}

{
    name = $1 " costs, " $3 " core" ($3 > 1 ? "s" : "")
    if (name != names[lines]) names[++lines] = name
    line[NR] = lines; steps[NR] = $2; alpha[NR] = $4
    if ($4 > top) top = $4
}

END {
    top = int(top * 5 + 1) / 5
    print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 800 340\" font-family=\"sans-serif\" font-size=\"13\">"
    print "<rect width=\"800\" height=\"340\" fill=\"white\"/>"
    label(60, 22, "start", "Contention factor α of chains on Apache Hop")
    label(x(11), 330, "middle", "steps")
    for (tick = 0.6; tick < top + 0.01; tick += 0.2) {
        printf "<path d=\"M60 %.1fH%d\" stroke=\"#ddd\"/>\n", y(tick), x(21)
        label(52, y(tick) + 4, "end", sprintf("%.1f", tick))
    }
    for (tick = 2; tick <= 20; tick += 2) label(x(tick), 308, "middle", tick)
    for (i = 1; i <= NR; i++)
        points[line[i]] = points[line[i]] sprintf("%d,%.1f ", x(steps[i]), y(alpha[i]))
    for (i = 1; i <= lines; i++) {
        printf "<polyline points=\"%s\" %s/>\n", points[i], stroke(names[i])
        printf "<path d=\"M620 %dh30\" %s/>\n", 30 + 22 * i, stroke(names[i])
        label(656, 34 + 22 * i, "start", names[i])
    }
    print "</svg>"
}
