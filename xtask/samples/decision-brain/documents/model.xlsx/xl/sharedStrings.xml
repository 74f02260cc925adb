<sst count="2" uniqueCount="2"><si><t>Metric</t></si><si><t>Burn</t></si></sst>
