<styleSheet><cellXfs count="3"><xf numFmtId="0"/><xf numFmtId="17"/><xf numFmtId="3"/></cellXfs></styleSheet>
