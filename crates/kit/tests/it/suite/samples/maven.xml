<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="ATest" time="0.074" tests="3" errors="0" skipped="1" failures="1">
  <testcase name="ok" classname="ATest" time="0.005"/>
  <testcase name="bad" classname="ATest" time="0">
    <failure message="expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<1> but was:<2>
	at ATest.bad(ATest.java:1)
]]></failure>
  </testcase>
  <testcase name="skip" classname="ATest" time="0">
    <skipped/>
  </testcase>
</testsuite>