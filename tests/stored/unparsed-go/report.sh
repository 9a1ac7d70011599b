# Stands in for gotestsum.
grep -q 'a + b' add.go || failure='<failure/>'
echo '<testsuite name="add">'
for name in TestAdd TestAdd/small_numbers; do echo "<testcase name='$name'>$failure</testcase>"; done
echo '<testcase name="TestMarked"/></testsuite>'
