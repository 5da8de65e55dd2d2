resource "random_password" "admin" {
  length = 16
}

resource "terraform_data" "instance" {
  input = {
    engine     = "postgres-17"
    size       = "medium"
    storage_gb = 100
    password   = random_password.admin.result
  }
}

output "instance_id" {
  value = terraform_data.instance.id
}

output "admin_password" {
  value     = random_password.admin.result
  sensitive = true
}
