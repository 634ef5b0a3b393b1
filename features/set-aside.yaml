# Reports that were looked at and have no scenario, for docs/bugs.md. The reasons are model-labelled.
- reason: It can be seen from outside, but has no scenario yet
  reports: [gh-2986]
- reason: It is a race that a scenario cannot force
  reports: [
    bz-1744245, bz-1853601, bz-1889838, bz-1899835, bz-1923111, bz-1968700, bz-2003164, bz-2048441, bz-2101357, gh-1704, gh-2091,
    gh-2164, gh-2309, gh-2508, gh-2697, gh-3180, ocpbugs-5523, ocpbugs-34173, ocpbugs-48486, ocpbugs-67301, ocpbugs-77179
  ]
- reason: It is the same bug as one that is cited
  reports: [
    bz-1779313, bz-1826443, bz-1942522, bz-1946838, bz-1949294, bz-1950047, bz-1958285, bz-1985125, bz-2020484, gh-1041, gh-1355,
    gh-1505, gh-1570, gh-1879, gh-2725, gh-2940, gh-3052, gh-3152, ocpbugs-78, ocpbugs-2556, ocpbugs-7431, ocpbugs-7904,
    ocpbugs-13526, ocpbugs-24587, ocpbugs-36661, ocpbugs-37819, ocpbugs-42815, ocpbugs-44802, ocpbugs-56467
  ]
- reason: It costs only time, memory or requests, or changes only a log or a message
  reports: [
    bz-1774720, bz-1779990, bz-1810698, bz-1875247, bz-1885403, bz-1888073, bz-1903034, bz-1917537, bz-1920526, bz-1921954,
    bz-1925614, bz-1932182, bz-1934071, bz-1989600, bz-1989710, bz-2105045, gh-1740, gh-2809, gh-3157, ocpbugs-440, ocpbugs-1684,
    ocpbugs-17157, ocpbugs-17950, ocpbugs-25989, ocpbugs-37982
  ]
- reason: It needs a real kubelet's probes, or a real network
  reports: [
    bz-1768819, bz-1798645, bz-1939294, bz-1976326, bz-2011927, ocpbugs-672
  ]
- reason: Today's API server, registry or OLM's CRDs rule it out, or it needs a format that is gone
  reports: [
    bz-1702552, bz-1732914, bz-1737057, bz-1741799, bz-1746270, bz-1769003, bz-1781366, bz-1798051, bz-1819457, bz-1825330,
    bz-1891898, bz-1956611, bz-1969902, gh-1771, gh-2459, ocpbugs-7910, ocpbugs-53161
  ]
- reason: It is about opm or the registry library, not OLM
  reports: [
    bz-1932139, bz-1943284, bz-1951387, bz-1951652, bz-1957386, bz-1961314, bz-1965334, bz-1982781, bz-1983673, bz-1986685,
    bz-1987160, bz-1989431, bz-1989460, bz-1989796, bz-1990850, bz-1995300, bz-1996878, bz-2000144, bz-2000146, bz-2039135,
    bz-2100323, ocpbugs-643, ocpbugs-650, ocpbugs-1004, ocpbugs-1272, ocpbugs-1912, ocpbugs-6741, ocpbugs-13789, ocpbugs-84642
  ]
- reason: Its fix does not say what a user saw
  reports: [
    bz-1750980, ocpbugs-24526, ocpbugs-25673, ocpbugs-28744, ocpbugs-31080, ocpbugs-43966, ocpbugs-57222, ocpbugs-59768,
    ocpbugs-74389, ocpbugs-74928, ocpbugs-75921, ocpbugs-76460, ocpbugs-96749, ocpbugs-96752
  ]
- reason: It is about upstream's own build, tests, deployment or start-up, or about OpenShift alone
  reports: [
    bz-1662263, bz-1705649, bz-1717636, bz-1717638, bz-1723818, bz-1727032, bz-1727042, bz-1745626, bz-1746159, bz-1760608,
    bz-1771811, bz-1777144, bz-1796092, bz-1797675, bz-1798135, bz-1800625, bz-1805570, bz-1807128, bz-1833426, bz-1851213,
    bz-1861605, bz-1872080, bz-1878163, bz-1881522, bz-1882077, bz-1884641, bz-1905640, bz-1907329, bz-1908471, bz-1912565,
    bz-1913525, bz-1915473, bz-1916624, bz-1945584, bz-1948725, bz-1948771, bz-1950025, bz-1953977, bz-1955761, bz-1957127,
    bz-1959158, bz-1975543, bz-1975824, bz-1978340, bz-1984538, bz-1985697, bz-1989704, bz-1992677, bz-1993286, bz-1994139,
    bz-1996139, bz-1996306, bz-1999159, bz-2016228, bz-2037168, bz-2048563, bz-2055861, bz-2094303, bz-2097557, bz-2106449, gh-3692,
    ocpbugs-794, ocpbugs-858, ocpbugs-948, ocpbugs-1088, ocpbugs-6241, ocpbugs-6344, ocpbugs-7102, ocpbugs-7754, ocpbugs-8993,
    ocpbugs-10178, ocpbugs-13128, ocpbugs-17041, ocpbugs-19196, ocpbugs-19257, ocpbugs-20503, ocpbugs-22217, ocpbugs-23744,
    ocpbugs-24942, ocpbugs-24994, ocpbugs-25019, ocpbugs-25262, ocpbugs-25339, ocpbugs-26404, ocpbugs-27140, ocpbugs-29553,
    ocpbugs-31547, ocpbugs-35970, ocpbugs-36500, ocpbugs-39455, ocpbugs-39472, ocpbugs-39506, ocpbugs-42526, ocpbugs-43581,
    ocpbugs-45381, ocpbugs-45396, ocpbugs-45420, ocpbugs-52923, ocpbugs-54790, ocpbugs-57554, ocpbugs-57566, ocpbugs-57595,
    ocpbugs-58275, ocpbugs-69740, ocpbugs-69774, ocpbugs-76323, ocpbugs-77006, ocpbugs-77984, ocpbugs-78557, ocpbugs-79397,
    ocpbugs-88012, ocpbugs-88013, ocpbugs-88014, ocpbugs-88737
  ]
