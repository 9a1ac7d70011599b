grep -c fee <<END
# A heading
fee
END
